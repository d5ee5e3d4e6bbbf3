package spec_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/rdmactl/rdmactl/spec"
)

func loadFiles(t *testing.T, files map[string]string) (*spec.Plan, error) {
	t.Helper()
	return spec.Load(spec.Options{Paths: []string{writeFiles(t, files)}})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := lines(`host "café" {};` + scenario("", `from = host.café; to = host.a; messages = 1; size = "2MiB"; polling { mode = "busy" }`))
	want := mustLoad(t, clean, spec.Options{})
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		text, err := unicode.UTF16(order, bom).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, text := range map[string]string{
		"crlf.hcl":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"bom.hcl":              "\ufeff" + clean,
		"utf-16le.hcl":         utf16(unicode.LittleEndian, unicode.UseBOM),
		"utf-16be.hcl":         utf16(unicode.BigEndian, unicode.UseBOM),
		"utf-16 no mark.hcl":   utf16(unicode.LittleEndian, unicode.IgnoreBOM),
		"tabs.hcl":             strings.ReplaceAll(clean, " ", "\t"),
		"no final newline.hcl": strings.TrimSpace(clean),
		"décomposé.HCL":        strings.Replace(clean, "é", "e\u0301", 1),
		"letter case.hcl":      strings.Replace(clean, "busy", "BUSY", 1),
		"main.hcl.json": `{
			"variable": {"n": {"type": "list(number)", "default": [4]}},
			"host": {"café": {}, "a": {}, "b": {}, "n": {"count": "${var.n[0]}"}},
			"scenario": {"s": {"//": "a comment", "dynamic": {"traffic": {"for_each": ["t"], "iterator": "it", "labels": ["${it.value}"], "content": {
				"from": ["${host.café}"], "to": "${host.a}", "messages": 1, "size": {"2MiB": 1}, "polling": {"mode": "busy"}}}}}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			got, err := loadFiles(t, map[string]string{name: text, ".#lock.hcl": "{", "result.json": "{"})
			if err != nil {
				t.Fatal(err)
			}
			if strings.HasSuffix(name, ".json") { // It is another text, so its digest differs.
				equal(t, got.Hosts, want.Hosts)
				equal(t, got.Cases, want.Cases)
				return
			}
			equal(t, got, want)
		})
	}
}

func TestBadJSON(t *testing.T) {
	for text, want := range map[string]string{
		strings.Repeat("[", 100_000):                                                "at most 256 deep",
		`{"locals": {"x": "${` + strings.Repeat("(", 1000) + `}"}}`:                 "at most 256 deep",
		`{“host”: {}}`:                                                              "curly quote",
		`{"locals": {"x": "${[for a in range(9) : format(\"%9999999999d\", a)]}"}}`: "values in all",
	} {
		_, err := loadFiles(t, map[string]string{"main.hcl.json": text})
		wantErrors(t, err, want)
	}
}

func TestPaths(t *testing.T) {
	dir := writeFiles(t, map[string]string{"1.hcl": lines(pair("")), "2.hcl": `host "z" {}`})
	plan, err := spec.Load(spec.Options{Paths: []string{filepath.Join(dir, "2.hcl"), dir}})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, []string{plan.Hosts[0].Name, plan.Hosts[1].Name}, []string{"z", "a"})
	_, err = spec.Load(spec.Options{Paths: []string{filepath.Join(dir, "absent.hcl"), t.TempDir()}})
	wantErrors(t, err, "absent.hcl: no such file", "has no .hcl")
}

func TestVariablePrecedence(t *testing.T) {
	dir := writeFiles(t, map[string]string{"main.hcl": lines(`variable "v" { default = 1 };` + pair("depth = var.v"))})
	t.Chdir(dir)
	var opts spec.Options
	write := func(name, text string) {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for i, override := range []func(){
		func() { write("unused.vars.hcl", "v = 99") },
		func() { t.Setenv("RDMACTL_VAR_v", "2") },
		func() { write("a.auto.vars.hcl", "v = 3") },
		func() { write("b.auto.vars.hcl.json", `{"v": 4}`) },
		func() { write("prod.hcl", "v = 5"); opts.Vars = []spec.Var{{File: "prod.hcl"}} },
		func() { opts.Vars = append(opts.Vars, spec.Var{Assignment: "v=99"}, spec.Var{Assignment: "v=6"}) },
		func() { write("late.hcl", "v = 7"); opts.Vars = append(opts.Vars, spec.Var{File: "late.hcl"}) },
		func() { opts.Vars = append(opts.Vars, spec.Var{Assignment: "v=8"}) },
	} {
		override()
		plan, err := spec.Load(opts)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, plan.Cases[0].Traffic[0].Depth, i+1)
	}
}

func TestVariables(t *testing.T) {
	src := func(declaration string) string {
		return `variable "value" {;` + declaration + ";};" + scenario("matrix { v = [var.value] }", flow)
	}
	for _, test := range []struct{ declaration, text, want string }{
		{`description = "Anything."`, "a=[1]", `"a=[1]"`},
		{"type = number", "5", "5"},
		{"default = 1", "5", "5"},
		{"default = [1]", "[2]", "[2]"},
		{"type = list(string)", "[1, 2]", `["1","2"]`},
		{"type = object({ a = optional(number, 7) })", "{}", `{"a":7}`},
		{"type = any; nullable = false; default = 3", "null", "3"},
	} {
		plan := mustLoad(t, src(test.declaration), spec.Options{Vars: []spec.Var{{Assignment: "value=" + test.text}}})
		equal(t, string(plan.Cases[0].Matrix), `{"v":`+test.want+"}")
	}
	for _, test := range []struct{ declaration, flag, want string }{
		{"type = number", "value=many", "-var value does not suit"},
		{"default = 1", "valeu=1", `Did you mean "value"?`},
		{"default = 1", "value", "no equals sign"},
		{`type = number; default = "x"`, "value=1", "The default does not suit"},
		{`type = number; validation {; condition = var.value > 1; error_message = "Not ${var.value}."; }`, "value=1", "Not 1."},
	} {
		_, err := load(t, src(test.declaration), spec.Options{Vars: []spec.Var{{Assignment: test.flag}}})
		wantErrors(t, err, test.want)
	}
}

func TestFormat(t *testing.T) {
	got, err := spec.Format("a.hcl", []byte("\ufeffhost \"a\" {\r\n\tcount=1 # one\r\n}"))
	equal(t, err, nil)
	equal(t, string(got), "host \"a\" {\n  count = 1 # one\n}\n")
	_, err = spec.Format("a.hcl", []byte("\nhost {"))
	wantErrors(t, err, "a.hcl line 2")
}

func FuzzLoad(f *testing.F) {
	fixtures, _ := filepath.Glob("../fixtures/specs/*.hcl")
	for _, path := range fixtures {
		src, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(src), false)
	}
	f.Add(lines(asserting(`alltrue([for h in hosts : h.pause_frames != 1]) ? min(traffic.t.flows[*].throughput_bps...) > 1 : null`)), false)
	f.Add(lines(`variable "v" {; type = set(string); default = [null]; }; lab "vm" "l" {; place "n" { cpus = [count.index] }; };`+
		scenario(`matrix {; a = [var.v, {}]; exclude = [{ a = 1 }]; }; dynamic "fault" {; for_each = var.v; labels = ["drop"]; content { host = host.n }; }`, flow)), false)
	f.Add(`{"host": {"a": {"count": 2}}, "scenario": {"s": {"traffic": {"t": {"from": "${host.a}", "to": "${host.a}", "messages": 1}}}}}`, true)
	f.Fuzz(func(t *testing.T, src string, isJSON bool) {
		name := "main.hcl"
		if isJSON {
			name += ".json"
		}
		_, formatErr := spec.Format(name, []byte(src))
		plan, err := spec.Load(spec.Options{Paths: []string{writeFiles(t, map[string]string{name: src})}, Figures: []byte(exampleFigures)})
		if err != nil {
			return
		}
		if formatErr != nil {
			t.Errorf("it loads, and cannot be formatted: %v", formatErr)
		}
		for _, c := range plan.Cases {
			c.Check([]byte(measured))
			for _, traffic := range c.Traffic {
				if len(traffic.Connections) == 0 || len(traffic.Sizes) == 0 || traffic.Depth < 1 {
					t.Errorf("incomplete traffic: %+v", traffic)
				}
			}
		}
	})
}
