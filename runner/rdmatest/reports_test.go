package rdmatest_test

import (
	"encoding/json"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/rdmactl/rdmactl/runner/rdmatest"
	"github.com/rdmactl/rdmactl/runner/result"
)

var _ = Describe("A suite with variable files and reports", func() {
	const failing = `
variable "messages" { type = number }
variable "size" { default = 1 }
host "a" {}
host "b" {}
scenario "s" {
  traffic "t" {
    from     = host.a
    to       = host.b
    messages = var.messages
    size     = var.size
  }
  assert {
    condition     = traffic.t.messages_delivered == 0
    error_message = "Some came."
  }
}`
	var dir string
	in := func(name string) string { return filepath.Join(dir, name) }
	BeforeEach(func() {
		dir = GinkgoT().TempDir()
		Expect(os.WriteFile(in("vars.hcl"), []byte("\ufeffmessages = 7\r\nsize = 2\r\n"), 0o600)).To(Succeed())
	})

	It("writes each format, even of a case that fails", func(ctx SpecContext) {
		holds := map[string]string{
			"r.json": `"format_version"`, "r.html": "<!DOCTYPE html>", "r.xml": "<failure", "r.md": "Some came.",
			"r.csv": "messages_delivered", "r.hosts.csv": "outbound_bps", "r.flows.csv": "from,to",
		}
		options := []rdmatest.Option{rdmatest.HCL(failing), rdmatest.VarFile(in("vars.hcl")), rdmatest.Var("size", "3"), rdmatest.Label("rack", "7")}
		for name := range holds {
			options = append(options, rdmatest.Report(in(name)))
		}
		Expect(rdmatest.Apply(ctx, options...).Case("s").Traffic["t"].BytesDelivered).To(BeEquivalentTo(21))
		for name, text := range holds {
			Expect(os.ReadFile(in(name))).To(ContainSubstring(text), name)
		}
		Expect(result.Open(in("r.json"))).To(And(
			HaveField("Labels", HaveKeyWithValue("rack", "7")), HaveField("Variables", HaveKeyWithValue("messages", json.RawMessage("7")))))
	})
})
