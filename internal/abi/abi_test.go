//go:build vm

package abi

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// How a Go type's size must compare with the C struct's.
const (
	exact  = "=="
	prefix = "<=" // the library allocates it
	roomy  = ">=" // we allocate it, and its size differs among releases
)

var structs = []struct {
	goType reflect.Type
	cName  string
	size   string
}{
	{reflect.TypeFor[Device](), "ibv_device", prefix},
	{reflect.TypeFor[Context](), "ibv_context", prefix},
	{reflect.TypeFor[DeviceAttr](), "ibv_device_attr", exact},
	{reflect.TypeFor[PortAttr](), "ibv_port_attr", roomy},
	{reflect.TypeFor[GIDEntry](), "ibv_gid_entry", exact},
	{reflect.TypeFor[MR](), "ibv_mr", prefix},
	{reflect.TypeFor[CompChannel](), "ibv_comp_channel", prefix},
	{reflect.TypeFor[QP](), "ibv_qp", prefix},
	{reflect.TypeFor[AsyncEvent](), "ibv_async_event", exact},
	{reflect.TypeFor[SRQInitAttr](), "ibv_srq_init_attr", exact},
	{reflect.TypeFor[QPCap](), "ibv_qp_cap", exact},
	{reflect.TypeFor[QPInitAttr](), "ibv_qp_init_attr", exact},
	{reflect.TypeFor[AHAttr](), "ibv_ah_attr", exact},
	{reflect.TypeFor[QPAttr](), "ibv_qp_attr", exact},
	{reflect.TypeFor[SendWR](), "ibv_send_wr", exact},
	{reflect.TypeFor[AtomicWR](), "ibv_send_wr", exact},
	{reflect.TypeFor[RecvWR](), "ibv_recv_wr", exact},
	{reflect.TypeFor[WC](), "ibv_wc", exact},
	{reflect.TypeFor[CMChannel](), "rdma_event_channel", exact},
	{reflect.TypeFor[CMID](), "rdma_cm_id", prefix},
	{reflect.TypeFor[CMParam](), "rdma_conn_param", exact},
	{reflect.TypeFor[CMEvent](), "rdma_cm_event", prefix},
	{reflect.TypeFor[SockaddrIn](), "sockaddr_in", exact},
	{reflect.TypeFor[SockaddrIn6](), "sockaddr_in6", exact},
	{reflect.TypeFor[verbs.SGE](), "ibv_sge", exact},
}

// claims is a C file that compiles only if all that it was told is true.
type claims struct{ strings.Builder }

func (c *claims) add(format string, args ...any) {
	claim := fmt.Sprintf(format, args...)
	fmt.Fprintf(c, "_Static_assert(%s, %q);\n", claim, claim)
}

func TestDeclarationsMatchTheHeaders(t *testing.T) {
	var c claims
	c.WriteString("#include <stddef.h>\n#include <infiniband/verbs.h>\n#include <rdma/rdma_cma.h>\n")
	c.addLayouts(t)
	c.addConstants(t)
	c.addVerbsNumbers()

	compiler := exec.CommandContext(t.Context(), "cc", "-fsyntax-only", "-x", "c", "-")
	compiler.Stdin = strings.NewReader(c.String())
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Fatalf("this test needs cc, libibverbs-dev and librdmacm-dev: %v\n%s", err, output)
	}
	t.Logf("%d claims hold", strings.Count(c.String(), "_Static_assert"))
}

func (c *claims) addLayouts(t *testing.T) {
	sgeFields := map[string]string{"Addr": "addr", "Length": "length", "LKey": "lkey"}
	for _, s := range structs {
		c.add("%d %s sizeof(struct %s)", s.goType.Size(), s.size, s.cName)
		for field := range s.goType.Fields() {
			names := field.Tag.Get("c")
			if s.cName == "ibv_sge" {
				names = sgeFields[field.Name]
			}
			if field.Name == "_" {
				continue
			} else if names == "" {
				t.Errorf("%s.%s has no name in C", s.goType, field.Name)
			}
			for name := range strings.SplitSeq(names, ",") {
				c.add("offsetof(struct %s, %s) == %d", s.cName, name, field.Offset)
				c.add("sizeof(((struct %s *)0)->%s) == %d", s.cName, name, field.Type.Size())
			}
		}
	}
}

// addConstants reads the package's source, so that no declaration is missed.
func (c *claims) addConstants(t *testing.T) {
	checked := map[string]bool{}
	for _, s := range structs {
		checked[s.goType.Name()] = true
	}
	for _, name := range []string{"verbs.go", "cm.go"} {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			switch spec := node.(type) {
			case *ast.TypeSpec:
				if !checked[spec.Name.Name] {
					t.Errorf("%s is not in the table of structs", spec.Name)
				}
			case *ast.ValueSpec:
				c.add("%s == (%s)", strings.TrimSpace(spec.Comment.Text()), types.ExprString(spec.Values[0]))
			}
		}
	}
}

// addVerbsNumbers covers what package verbs numbers as libibverbs does.
func (c *claims) addVerbsNumbers() {
	for op := verbs.OpWrite; !strings.HasPrefix(op.String(), "opcode"); op++ {
		c.add("IBV_WR_%s == %d", op, op)
	}
	for status := verbs.Success; !strings.HasPrefix(status.String(), "status"); status++ {
		c.add("IBV_WC_%s == %d", status, status)
	}
	for kind := verbs.EventCQError; !strings.HasPrefix(kind.String(), "event"); kind++ {
		c.add("IBV_EVENT_%s == %d", kind, kind)
	}
	c.add("IBV_WC_SEND == %d", verbs.Sent)
	c.add("IBV_WC_RDMA_WRITE == %d", verbs.Written)
	c.add("IBV_WC_RDMA_READ == %d", verbs.Read)
	c.add("IBV_WC_FETCH_ADD == %d", verbs.FetchAdded)
	c.add("IBV_WC_RECV == %d", verbs.Received)
	c.add("IBV_WC_RECV_RDMA_WITH_IMM == %d", verbs.WriteArrived)
	c.add("IBV_QPS_INIT == %d", verbs.StateInit)
	c.add("IBV_QPS_RTS == %d", verbs.StateReady)
	c.add("IBV_QPS_ERR == %d", verbs.StateError)
	c.add("sizeof(struct ibv_grh) == %d", verbs.GRHSize)
}
