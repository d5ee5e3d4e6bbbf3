package spec_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rdmactl/rdmactl/spec"
)

// evaluate gives an expression's value as JSON, by way of a label. Its spec is in dir.
func evaluate(t *testing.T, dir, expression string) (string, error) {
	t.Helper()
	path := filepath.Join(dir, "main.hcl")
	src := lines(pair("")) + "host \"probe\" {\n labels = { value = jsonencode(" + expression + ") }\n}\n"
	if err := os.WriteFile(path, []byte(src), 0o600); err != nil {
		t.Fatal(err)
	}
	plan, err := spec.Load(spec.Options{Paths: []string{path}})
	if err != nil {
		return "", err
	}
	return plan.Hosts[len(plan.Hosts)-1].Labels["value"], nil
}

func aliasBomb(format string) string {
	text := "a0: &a0 {k: v}\n"
	for i := 1; i < 40; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d "+format+"\n", i, i-1)
	}
	return text
}

func dataDirectory(t *testing.T) string {
	t.Helper()
	dir := writeFiles(t, map[string]string{
		"a.txt": "one\r\ntwo", "latin.csv": "host\nS\xe9\n", "huge": strings.Repeat("x", 1<<20+1),
		"hosts.yaml":  "base: &b {rack: r1}\nn1:\n  <<: *b\n  ports: [1, 2]\n",
		"bomb.yaml":   aliasBomb("[*a%[2]d, *a%[2]d]"),
		"merges.yaml": aliasBomb("{<<: [*a%[2]d, *a%[2]d]}"),
		"deep.yaml":   strings.Repeat("[", 5000) + strings.Repeat("]", 5000),
		"list.tpl":    `%{ for n in names }${upper(n)},%{ endfor }${file("a.txt")}`,
		"value.tpl":   `${names}`, "global.tpl": "\n${lab.kind}", "self.tpl": `${templatefile("self.tpl", {})}`, "open.tpl": "${",
		"bomb.tpl": "%{ for a in r }%{ for b in r }%{ for c in r }x%{ endfor }%{ endfor }%{ endfor }",
	})
	for _, err := range []error{
		os.MkdirAll(dir+"/racks/old", 0o700), os.WriteFile(dir+"/racks/r1.csv", nil, 0o600), os.WriteFile(dir+"/racks/old/r2.csv", nil, 0o600),
		syscall.Mkfifo(dir+"/racks/fifo.csv", 0o600),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestInventoryFunctions(t *testing.T) {
	dir := dataDirectory(t)
	for expression, want := range map[string]string{
		`file("a.txt")`:                                             `"one\r\ntwo"`,
		`file("` + dir + `/a.txt")`:                                 `"one\r\ntwo"`,
		`try(file("absent"), "none")`:                               `"none"`,
		`fileset(".", "racks/*.csv")`:                               `["racks/r1.csv"]`,
		`fileset("racks", "**/r?.{csv,tsv}")`:                       `["old/r2.csv","r1.csv"]`,
		`fileset("racks", "**")`:                                    `["old/r2.csv","r1.csv"]`,
		`fileset("racks", "../*.txt")`:                              `["../a.txt"]`,
		`fileset("absent", "*")`:                                    `[]`,
		`templatefile("list.tpl", { names = ["a", "b"] })`:          `"A,B,one\r\ntwo"`,
		`templatefile("value.tpl", { names = [1] })`:                `[1]`,
		`yamldecode(file("hosts.yaml")).n1`:                         `{"ports":[1,2],"rack":"r1"}`,
		`hostlist("n[09-10],m")`:                                    `["n09","n10","m"]`,
		`hostlist("")`:                                              `[]`,
		`[median([9, 1, 2]), median([4, 1]), median([7])]`:          `[2,2.5,7]`,
		`[for p in [0, 10, 99, 100] : percentile([30, 10, 20], p)]`: `[10,12,29.8,30]`,
	} {
		if got, err := evaluate(t, dir, expression); got != want {
			t.Errorf("%s is %s, want %s\n%v", expression, got, want, err)
		}
	}
}

func TestInventoryFunctionsRefuse(t *testing.T) {
	dir := dataDirectory(t)
	for expression, want := range map[string]string{
		`file("absent")`:                                "there is no file " + dir,
		`file("racks")`:                                 "not a regular file",
		`file("racks/fifo.csv")`:                        "not a regular file",
		`file("/dev/zero")`:                             "not a regular file",
		`file("huge")`:                                  "limit of 1 MiB",
		`file("latin.csv")`:                             "line 2 has a NUL or a byte that is not UTF-8",
		`fileset(".", "[a")`:                            "not closed",
		`templatefile("list.tpl", {})`:                  `reads "names"`,
		`templatefile("global.tpl", {})`:                `global.tpl:2 reads "lab"`,
		`templatefile("self.tpl", {})`:                  "cannot call templatefile",
		`templatefile("open.tpl", {})`:                  "open.tpl:1",
		`templatefile("a.txt", [])`:                     "expected a map",
		`templatefile("a.txt", { "a b" = 1 })`:          "cannot be the name",
		`templatefile("bomb.tpl", { r = range(1000) })`: "more than 2000000 values",
		`yamldecode(file("bomb.yaml"))`:                 "more than 2000000 values",
		`yamldecode(file("merges.yaml"))`:               "more than 2000000 values",
		`yamldecode(file("deep.yaml"))`:                 "nested more than 256",
		`yamldecode("a: 1\n---\nb: 2")`:                 "extra content",
		`yamldecode("a: [")`:                            "line 1",
		`hostlist("n[1-99999999]")`:                     "more than 65536 names",
		`median([])`:                                    "empty",
		`median(["fast"])`:                              "expected a number",
		`percentile([1], 101)`:                          "from 0 to 100",
	} {
		t.Run(expression, func(t *testing.T) {
			_, err := evaluate(t, dir, expression)
			wantErrors(t, err, want)
		})
	}
}

func TestDataFilesShareTheSpecsLimit(t *testing.T) {
	full := strings.Repeat("x", 1<<20)
	dir := writeFiles(t, map[string]string{"0": full, "1": full, "2": full, "3": full})
	if _, err := evaluate(t, dir, `[for name in [0, 1, 2, 0, 0] : startswith(file(name), "x")]`); err != nil {
		t.Error(err)
	}
	_, err := evaluate(t, dir, `[for name in range(4) : startswith(file(name), "x")]`)
	wantErrors(t, err, "4 MiB in all")
}

func TestFilesetEndsInALoopOfLinks(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a", "b"} {
		if err := os.Symlink(".", filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	_, err := evaluate(t, dir, `fileset(".", "**/*.csv")`)
	wantErrors(t, err, "more than 2000000 values")
}

func TestEachSpecFileReadsBesideItself(t *testing.T) {
	first := writeFiles(t, map[string]string{"name": "first", "a.hcl": `locals { name = file("name") }` + "\n" + lines(pair(""))})
	second := writeFiles(t, map[string]string{"name": "second", "b.hcl": `host "x" { for_each = toset([local.name, file("name")]) }`})
	plan, err := spec.Load(spec.Options{Paths: []string{first, second}})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, hostNames(plan)[6:], []string{"x[first]", "x[second]"})
}

func TestCSVFromASpreadsheet(t *testing.T) {
	const want = `[{"host":"n1","rack":"r1"},{"host":"n2","rack":"r 2"}]`
	const clean = "host,rack\nn1,r1\nn2,r 2\n"
	for name, text := range map[string]string{
		"clean":           clean,
		"byte-order mark": "\ufeff" + clean,
		"UTF-16":          "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"line ends":       "host,rack\r\nn1,r1\rn2,r 2",
		"semicolons":      strings.ReplaceAll(clean, ",", ";"),
		"tabs":            "\thost\track\n\tn1\tr1\n\tn2\tr 2\n",
		"sep line":        "sep=|\r\n" + strings.ReplaceAll(clean, ",", "|"),
		"spaces":          "host , rack\n n1\u00a0, \"r1\"\nn2, r 2 \n",
		"empty rows":      ",\nhost,rack\n\nn1,r1\n  \nn2,r 2\n,\n",
		"empty columns":   strings.ReplaceAll(clean, "\n", ",,\n"),
	} {
		if got, err := evaluate(t, writeFiles(t, map[string]string{"i.csv": text}), `csvdecode(file("i.csv"))`); got != want {
			t.Errorf("%s: got %s\n%v", name, got, err)
		}
	}
	for text, want := range map[string]string{
		`"\"a,b\";c\n\" x \";1,5"`: `[{"a,b":" x ","c":"1,5"}]`,
		`"a;b,c\n1;2,3"`:           `[{"a;b":"1;2","c":"3"}]`,
		`"a,b\n\"x\ny\",\n"`:       `[{"a":"x\ny","b":""}]`,
		`"a,b\n1,"`:                `[{"a":"1","b":""}]`,
		`"a,b\n1,  "`:              `[{"a":"1","b":""}]`,
		`"a,b\n"`:                  `[]`,
	} {
		saved, _ := strconv.Unquote(text)
		if got, err := evaluate(t, writeFiles(t, map[string]string{"i.csv": saved}), `csvdecode(file("i.csv"))`); got != want {
			t.Errorf("%s is %s, want %s\n%v", text, got, want, err)
		}
	}
	if got, err := evaluate(t, t.TempDir(), `csvdecode("a;b, c\n1;2, 3\n,")`); got != `[{" c":" 3","a;b":"1;2"},{" c":"","a;b":""}]` {
		t.Errorf("text in a spec is %s, and not what Terraform gives: %v", got, err)
	}
}

func TestCSVRefusalsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "no header line",
		"Cluster\n\na,b\n1,2\n":     "remove any title",
		"Cluster,,\na,b,c\n1,2,3\n": "the columns 2 and 3 have no name on line 1",
		"a,a\n1,2\n":                `both named "a"`,
		"a,b\n1,2\n3\n":             `line 3 ("3") has 1`,
		"a,b\n1,2\n\"3,4\n":         "line 3",
	} {
		_, err := evaluate(t, writeFiles(t, map[string]string{"i.csv": text}), `csvdecode(file("i.csv"))`)
		wantErrors(t, err, want)
	}
}
