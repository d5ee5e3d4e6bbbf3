package spec_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/spec"
)

var onVM = spec.Options{Lab: "vm"}

func programs(body string) string { return hosts + `scenario "s" {;` + body + ";};" }

func program(name, body string) string {
	return `program "` + name + `" {; host = host.a; command = ["x"];` + body + ";};"
}

func TestProgramsAreBoundLate(t *testing.T) {
	c := mustLoad(t, "locals { server = host.a };"+programs(`dynamic "program" {
		for_each = host.n
		labels   = [program.value.name]
		content {
			host    = program.value
			command = ["x", program.value.device == "d1" ? "fast" : "slow", "${local.server.address}:7", host.a.gid_index + 1]
			env     = { PORT = host.a.port, INDEX = program.value.index, UNSET = null }
		}
	}`), onVM).Cases[0]
	const later = "(known after apply)"
	p := c.Programs[1]
	equal(t, p.Command, []string{"x", later, later, later})
	equal(t, p.Env, []string{"INDEX=1", "PORT=" + later})

	bound, err := p.Bind(map[string]spec.Endpoint{"a": {Port: 2, GIDIndex: 3, Address: "192.0.2.1"}, "n[1]": {Device: "d1"}})
	equal(t, err, nil)
	equal(t, bound.Command, []string{"x", "fast", "192.0.2.1:7", "4"})
	equal(t, bound.Env, []string{"INDEX=1", "PORT=2"})
	if _, err := p.Bind(nil); err == nil || !strings.Contains(err.Error(), "no IP address") {
		t.Errorf("with no address: %v", err)
	}

	endpoints := map[string]spec.Endpoint{"a": {Port: 2, Address: "192.0.2.1"}}
	p.Command[0] = "changed"
	if _, err := p.Bind(endpoints); err == nil || !strings.Contains(err.Error(), `still has "`+later) {
		t.Errorf("with a command changed in place: %v", err)
	}

	p.Command = []string{"changed", "-v"}
	bound, err = p.Bind(endpoints)
	equal(t, err, nil)
	equal(t, bound.Command, []string{"changed", "-v"})
	equal(t, bound.Env, []string{"INDEX=1", "PORT=2"})

	p.Env = append(p.Env, "LOG=debug")
	if _, err := p.Bind(endpoints); err == nil || !strings.Contains(err.Error(), `still has "PORT=`+later) {
		t.Errorf("with a placeholder left in a changed env: %v", err)
	}
}

func TestProgramFilesAreBesideTheSpec(t *testing.T) {
	dir := writeFiles(t, map[string]string{"daemon": "", "main.hcl": lines(programs(program("p", `files = ["daemon", "unbuilt"]`)))})
	plan, err := spec.Load(spec.Options{Paths: []string{dir}, Lab: "vm"})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, plan.Cases[0].Programs[0].Files, []string{filepath.Join(dir, "daemon"), filepath.Join(dir, "unbuilt")})
	if len(plan.Warnings) != 1 || !strings.Contains(plan.Warnings[0], "unbuilt does not exist") {
		t.Errorf("the warnings are %q", plan.Warnings)
	}
}

func TestWrongProgramsAreRefused(t *testing.T) {
	for body, phrase := range map[string]string{
		program("p", "") + program("p", ""):                                                         "Duplicate program",
		program("p", `after = ["q"]`):                                                               `no program "q"`,
		program("p", `after = ["q"]`) + program("q", `after = ["p"]`):                               "can never start",
		program("p", `after = ["q"]`) + program("q", "service = true"):                              "needs a ready pattern",
		program("p", "service = true"):                                                              "only services",
		program("p", `files = ["/"]`):                                                               "root directory",
		program("p", "") + `fault "pause_receiver" { host = host.b }`:                               "nothing to pause",
		program("p", `ready = "("`):                                                                 "missing closing )",
		program("p", `format = "perf"`):                                                             `"perftest"`,
		program("p", `env = { "A=B" = 1 }`):                                                         "name of a variable",
		program("p", `env = host.a.device`):                                                         "a map such as",
		program("p", `files = ["a/x", "b/x"]`):                                                      `named "x"`,
		program("p", "") + `fault "qp_error" { host = host.a }`:                                     "cannot reach a program's queues",
		`program "p" {; host = host.n; command = ["x"]; }`:                                          "runs on one host",
		`program "p" {; host = host.a; command = "x y"; }`:                                          "a program and its arguments",
		`program "p" {; host = host.a; command = ["x", host.a.devise]; }`:                           `Did you mean "device"`,
		program("p", "") + `assert {; condition = program.q.exit_code == 0; error_message = "x"; }`: `no "q" in program`,
	} {
		t.Run(phrase, func(t *testing.T) {
			_, err := load(t, programs(body), onVM)
			wantErrors(t, err, phrase)
		})
	}
	_, err := load(t, programs(program("p", "")), spec.Options{})
	wantErrors(t, err, "A sim lab runs no programs")
}

func TestWrongDaemonsAndObserversAreRefused(t *testing.T) {
	const observed = "observe = true"
	fault := func(kind, body string) string { return `fault "` + kind + `" {; host = host.a;` + body + ";};" }
	for body, phrase := range map[string]string{
		program("p", "strict = true"):                                                       "needs observe = true",
		program("p", "observe = false; strict = true"):                                      "it needs observe",
		program("p", `observe = "often"`):                                                   "true or false",
		program("p", "ready_port = 0"):                                                      "65535",
		program("p", "ready_port = 65536"):                                                  "65536",
		program("p", `ready_port = "http"`):                                                 "http",
		program("p", `metrics = { n = "(" }`):                                               "missing closing )",
		program("p", `metrics = { n = "[0-9]+" }`):                                          "has 0",
		program("p", `metrics = { n = "(a|b)=(.)" }`):                                       "has 2",
		program("p", `metrics = ["(.)"]`):                                                   "a map such as",
		program("p", `collect = "["`):                                                       "syntax error in pattern",
		program("p", `collect = ["~/log"]`):                                                 "not expanded",
		program("p", `collect = [""]`):                                                      "empty",
		program("p", observed) + fault("fail_call", `call = "ibv_regmr"`):                   `"ibv_reg_mr"`,
		program("p", observed) + fault("fail_call", ""):                                     "call",
		program("p", observed) + fault("fail_call", `call = "ibv_reg_mr"; nth = 0`):         "nth",
		program("p", observed) + fault("fail_call", `call = "ibv_reg_mr"; duration = "1s"`): "duration",
		program("p", "") + fault("fail_call", `call = "ibv_reg_mr"`):                        "only on programs with observe = true",
		program("p", "") + fault("delay_completions", `by = "1ms"`):                         "unless it has observe = true",
		program("server", "") + fault("kill_program", `program = "sever"`):                  `Did you mean "server"`,
		program("p", "") + fault("kill_program", "nth = 2"):                                 "No effect",
		program("p", "") + fault("pause_receiver", `program = "p"`):                         "program",
		program("p", "") + `fault "kill_program" { host = host.b }`:                         "nothing to kill",
	} {
		t.Run(phrase, func(t *testing.T) {
			_, err := load(t, programs(body), onVM)
			wantErrors(t, err, phrase)
		})
	}
	_, err := load(t, programs(program("p", observed)), spec.Options{})
	wantErrors(t, err, "A sim lab runs no programs")

	c := mustLoad(t, programs(program("q", "service = true; ready_port = 7")+program("p", `observe = true; strict = true; after = "q"`)+
		fault("qp_error", "")+fault("fail_call", `call = "ibv_reg_mr"`)), onVM).Cases[0]
	equal(t, c.Programs[1].Strict, true)
	equal(t, c.Faults[1].Nth, 1)
}
