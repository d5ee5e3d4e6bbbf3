package editor

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/internal/blocks"
	"github.com/rdmactl/rdmactl/internal/hcleval"
)

// neighbours are saved beside the file that is being typed.
var neighbours = map[string]string{
	"hosts.hcl": `host "server" {}
host "client" { count = var.clients }
host "has space" {}
variable "clients" {
  description = "Hosts that send."
  default     = 2
}
locals { depth = 4 }
profile "shallow" {}
module "rack" { source = "./rack" }
`,
	"more.hcl.json": `{"variable": {"from_json": {"default": 1}}}`,
	"rack/main.hcl": "variable \"slots\" { default = 1 }\noutput \"top\" { value = 1 }\n",
}

func save(t *testing.T, files map[string]string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// typing opens a file whose cursor is at "‸". A semicolon ends a line.
func typing(path, marked string) (w Workspace, offset int) {
	marked = strings.ReplaceAll(marked, ";", "\n")
	return Workspace{Unsaved: map[string][]byte{path: []byte(strings.Replace(marked, "‸", "", 1))}}, strings.Index(marked, "‸")
}

func labels(all []Candidate) (labels []string) {
	for _, c := range all {
		labels = append(labels, c.Label)
	}
	return labels
}

func inScenario(text string) string {
	return `scenario "s" {;matrix { window = [1] };` + text + `;traffic "bulk" {;from = host.client;};};`
}
func inTraffic(text string) string { return inScenario(`traffic "t" {;` + text + ";}") }
func inAssert(text string) string  { return inScenario(`assert {;condition = ` + text + ";}") }

func inCheck(text string) string { return inScenario(`check "c" {;condition = ` + text + ";}") }

func TestCompletion(t *testing.T) {
	path := filepath.Join(save(t, neighbours), "main.hcl")
	for _, test := range []struct{ text, want, not string }{
		{"‸", "scenario host module output", "traffic"},
		{"# note;;scen‸", "scenario", "host"},
		{"scen‸;host \"x\" {}", "scenario", "host"},
		{inScenario("‸"), "duration traffic assert dynamic", "matrix from"},
		{inTraffic("size = 1;‸"), "from qp", "size"},
		{inTraffic("qp { re‸ }"), "retry recv_depth", "mtu"},
		{inTraffic("qp {‸}"), "retry", "size"},
		{`scenario "s" {;traffic "t" {;flow_control {;wi‸`, "window", ""},
		{`lab "ssh" "x" {;‸;}`, "machines device place", ""},
		{inScenario(`dynamic "traffic" {;content {;‸;};}`), "from qp", "for_each"},
		{inScenario(`dynamic "traffic" {;content {;dynamic "qp" {;content {;‸;};};};}`), "retry", ""},
		{inScenario(`dynamic "‸" {}`), "traffic fault", "matrix"},
		{inScenario(`fault "link_‸`), "link_down", "qp_error"},
		{`lab "‸" "x" {}`, "ssh sim", ""},
		{`module "m" {;source = "./rack";‸;}`, "slots count", "clients"},
		{`variable "v" {;type = ‸;}`, "string number", "var"},

		{inTraffic("pattern = ‸"), "rpc stream var matrix upper zipmap", "traffic"},
		{inTraffic(`pattern = "r‸"`), "rpc raw_write", "stream range"},
		{inTraffic(`pattern = "R‸`), "rpc", "stream"},
		{inTraffic("verify = ‸"), "true false", ""},
		{inScenario(`expect_failure = ["‸"]`), "no_credit", "var"},
		{inScenario(`expect_failure = ‸`), "no_credit zipmap", ""},
		{inTraffic("depth = 2 * by‸"), "bytes", "bps"},
		{inTraffic("depth = var.‸"), "clients from_json", "server bytes"},
		{inTraffic("depth = -local.‸"), "depth", ""},
		{inTraffic("depth = max(1, matrix.‸"), "window", ""},
		{inTraffic("from = [host.server, host.‸]"), "client server", ""},
		{inTraffic("from = [;host.server,;host.c‸;]"), "client", "server"},
		{inTraffic("from = host.client[0].‸"), "name rail labels", ""},
		{inTraffic("from = [for h in host.client : h.‸]"), "rail", ""},
		{inTraffic("from = host.client[*].‸"), "rail", ""},
		{inTraffic(`size = { a = "${var.‸}" }`), "clients", ""},
		{inTraffic(`size = "é😀${var.c‸`), "clients", ""},
		{inTraffic("profile = profile.‸ # why"), "shallow", ""},
		{inTraffic("to = module.rack.‸"), "top", "slots"},
		{`profile "p" {;qp { retry = matrix.‸ };};` + inScenario(""), "window", ""},
		{`host "h" {;count = 2;labels = { a = count.‸ };}`, "index", ""},
		{inScenario(`dynamic "traffic" {;for_each = host.client;content { from = traffic.value.‸ };}`), "rail", ""},
		{`locals {;a = local.‸;later = 1;}`, "later depth", ""},
		{inTraffic("depth = var.‸") + "broken = = [;", "clients", ""},
		{"locals {;a = ;};" + inTraffic("depth = var.‸"), "clients", ""},

		{inAssert("tr‸"), "traffic true try", ""},
		{inAssert("traffic.‸"), "bulk", ""},
		{inAssert("traffic.bulk.thr‸ > 1"), "throughput_bps", "messages"},
		{inAssert(`traffic["bulk"].‸`), "throughput_bps flows", ""},
		{inAssert("alltrue([for f in traffic.bulk.flows : f.‸"), "throughput_bps from", "flows"},
		{inAssert("alltrue([for h in values(hosts) : h.‸])"), "kernel", ""},
		{inAssert("hosts.‸"), "server", "client"},
		{inCheck("‸"), "case cases", "matrix traffic"},
		{inCheck(`case["window=1"].‸`), "matrix name traffic", ""},
		{inCheck("min(cases[*].traffic.bulk.latency_ns.‸"), "p99", ""},
		{inCheck("[for c in cases : c if c.matrix.‸]"), "window", ""},

		{inTraffic("# var.‸"), "", ""},
		{inTraffic(`persist_path = "a var.‸"`), "", ""},
		{inTraffic("depth = nobody.‸"), "", ""},
		{"locals { a = " + strings.Repeat("[", 10000) + "‸", "", ""},
	} {
		w, offset := typing(path, test.text)
		got := labels(w.Complete(t.Context(), path, offset))
		has := func(label string) bool { return slices.Contains(got, label) }
		if slices.ContainsFunc(strings.Fields(test.want), func(l string) bool { return !has(l) }) ||
			slices.ContainsFunc(strings.Fields(test.not), has) || test.want == "" && len(got) > 0 {
			t.Errorf("%.200s\n got %v\nwant %q and not %q", test.text, got, test.want, test.not)
		}
	}
}

func TestWhatACandidateInserts(t *testing.T) {
	path := filepath.Join(save(t, neighbours), "main.hcl")
	for _, test := range []struct{ line, label, want string }{
		{"pattern = ‸", "rpc", `pattern = "rpc"`},
		{`pattern = "r‸aw"`, "rpc", `pattern = "rpc"`},
		{`pattern = "r‸`, "rpc", `pattern = "rpc"`},
		{"d‸ep = 3", "depth", "depth = 3"},
		{"depth = by‸(1)", "bytes", "depth = bytes(1)"},
		{"to = host.s‸", "server", "to = host.server"},
		{"to = host.‸", "has space", `to = host["has space"]`},
	} {
		w, offset := typing(path, inTraffic(test.line))
		got := "no such candidate"
		for _, c := range w.Complete(t.Context(), path, offset) {
			if text := string(w.Text(path)); c.Label == test.label {
				got = text[:c.Replaces.Start] + c.Text + text[c.Replaces.End:]
			}
		}
		if !strings.Contains(got, "\n"+test.want+"\n") {
			t.Errorf("%s with %s gives:\n%s", test.line, test.label, got)
		}
	}
}

func TestVariableFileCompletesVariables(t *testing.T) {
	path := filepath.Join(save(t, neighbours), "ci.vars.hcl")
	w, offset := typing(path, "from_json = 2;‸")
	if got := labels(w.Complete(t.Context(), path, offset)); !slices.Equal(got, []string{"clients"}) {
		t.Errorf("got %v", got)
	}
}

func TestHover(t *testing.T) {
	path := filepath.Join(save(t, neighbours), "main.hcl")
	for _, test := range []struct{ text, want string }{
		{inTraffic("qp { ret‸ry = 1 }"), "- Type: number: 0 to 7\n- Default: 6"},
		{inTraffic(`pattern = "r‸pc"`), "**pattern** _optional_\n\nSee patterns."},
		{inTraffic(`ver‸ify = true`), "**verify** _optional_\n"},
		{inTraffic(`t‸o = 1`), "**to** _required_\n"},
		{inTraffic("q‸p {}"), "each queue pair"},
		{inTraffic("depth = [var.cli‸ents]"), `description = "Hosts that send."`},
		{inTraffic("depth = matrix.w‸indow"), "window = [1]"},
		{inTraffic(`depth = [1 + by‸tes("1K")]`), "number of bytes"},
		{inAssert("traffic.bulk.through‸put_bps > 0"), "A figure"},
		{`module "m" {;source = "./rack";sl‸ots = 2;}`, `variable "slots"`},
		{inTraffic("non‸sense = 1"), ""},
	} {
		w, offset := typing(path, test.text)
		if got, _ := w.Hover(t.Context(), path, offset); !strings.Contains(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%s\n got %q\nwant %q", test.text, got, test.want)
		}
	}
}

// Whatever the language gains must be offered and explained where it can stand.
func TestEveryBlockAndAttributeIsKnown(t *testing.T) {
	path := filepath.Join(t.TempDir(), "main.hcl")
	var visit func(s *hcleval.Schema, before, after string)
	visit = func(s *hcleval.Schema, before, after string) {
		w, offset := typing(path, before+"‸"+after)
		docs := map[string]string{}
		for _, c := range w.Complete(t.Context(), path, offset) {
			docs[c.Label] = c.Doc
		}
		names := slices.Concat(s.Required, s.Optional)
		for _, child := range s.Blocks {
			names = append(names, child.Kind)
			visit(child, before+child.Kind+strings.Repeat(` "x"`, len(child.Labels))+" {;", ";}"+after)
		}
		for _, name := range names {
			if docs[name] == "" {
				t.Errorf("an editor knows nothing of %s in %q; manual.go has the words for what has no table", name, before)
			}
			if help := helpFor(s, name); help.Type == "choice" && len(help.Choices) == 0 {
				t.Errorf("the type of %s in %q has no Choices", name, before)
			}
		}
	}
	visit(blocks.FileSchema(), "", "")
}

func TestEveryPrefixOfASpecCanBeAsked(t *testing.T) {
	text := strings.ReplaceAll(inScenario(`dynamic "fault" {;labels = ["é${x[0]}"];content { at = <<-E; %{ if a }b%{ endif };E;};} /* c */;assert { condition = [for k, v in hosts : v[*].a if -f(k)...] }`), ";", "\n")
	path, answers := filepath.Join(t.TempDir(), "main.hcl"), 0
	for i, r := range text {
		if isNameRune(r) {
			continue
		}
		for _, typed := range []string{text[:i], text} {
			w := Workspace{Unsaved: map[string][]byte{path: []byte(typed)}}
			w.Hover(t.Context(), path, i)
			for _, c := range w.Complete(t.Context(), path, i) {
				if answers++; c.Replaces.Start > i || c.Replaces.End < i || c.Replaces.End > len(typed) {
					t.Fatalf("at %d of %q, %s replaces %v", i, typed, c.Label, c.Replaces)
				}
			}
		}
	}
	if answers == 0 {
		t.Error("nothing was ever offered")
	}
}

func TestWhichFilesFormASpec(t *testing.T) {
	const whole, part, nomad = "host \"a\" {}\nscenario \"s\" {}\n", `variable "v" {}`, `job "j" {}`
	for _, test := range []struct {
		files      map[string]string
		open, want string
	}{
		{map[string]string{"a.hcl": whole, "b.hcl": part, "c.vars.hcl": "v = 1", ".d.hcl": whole}, "b.hcl", "a.hcl b.hcl"},
		{map[string]string{"a.hcl": whole, "b.hcl": `host "a" {}`}, "b.hcl", "a.hcl b.hcl"},
		{map[string]string{"a.hcl": whole, "b.hcl": whole, "c.hcl": part}, "b.hcl", "b.hcl c.hcl"},
		{map[string]string{"a.hcl": whole, "b.hcl": whole, "c.hcl": part}, "c.hcl", "a.hcl c.hcl"},
		{map[string]string{"a.hcl": whole, "b.hcl": nomad}, "a.hcl", "a.hcl"},
		{map[string]string{"a.hcl": whole, "b.hcl": nomad}, "b.hcl", ""},
		{map[string]string{"a.hcl": part, "b.hcl": nomad}, "a.hcl", ""},
		{map[string]string{"a.hcl": `scenaro "s" {}`}, "a.hcl", "a.hcl"},
		{map[string]string{"a.hcl": `module {}`}, "a.hcl", "a.hcl"},
		{map[string]string{"a.hcl": whole, ".terraform.lock.hcl": part}, ".terraform.lock.hcl", ""},
		{map[string]string{"a.hcl": whole, "notes.md": whole}, "notes.md", ""},
	} {
		spec, _ := Workspace{}.SpecOf(filepath.Join(save(t, test.files), test.open))
		var got []string
		for _, path := range spec.Files {
			got = append(got, filepath.Base(path))
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s in %q: got %v, want %s", test.open, test.files, got, test.want)
		}
	}
}

// Each of these runs, so an editor must find no error in it.
func TestExamplesAreClean(t *testing.T) {
	checked := map[string]bool{}
	root, _ := filepath.Abs("../../examples")
	err := filepath.WalkDir(root, func(path string, _ os.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".hcl" || strings.Contains(path, "adaptive-policy") { // its own program has its policy
			return err
		}
		spec, found := Workspace{}.SpecOf(path)
		if !found {
			t.Errorf("%s is taken for another program's file", path)
		} else if !checked[spec.Key()] {
			checked[spec.Key()] = true
			for _, f := range (Workspace{}).Check(spec) {
				if f.Severity == "error" && !(Workspace{}).ForCommandLine(f) {
					t.Errorf("%s: %s: %s", path, f.Summary, f.Detail)
				}
			}
		}
		return nil
	})
	if err != nil || len(checked) < 10 {
		t.Errorf("checked %d specs: %v", len(checked), err)
	}
}
