package hostlist

import (
	"strings"
	"testing"
)

func TestExpand(t *testing.T) {
	for list, want := range map[string]string{
		"node[01-04,08]":   "node01 node02 node03 node04 node08",
		"n[8-11]":          "n8 n9 n10 n11",
		"n[098-100]":       "n098 n099 n100",
		"n[1-03,007]":      "n1 n2 n3 n007",
		"b,a[2,1] c,,b\nd": "b a2 a1 c b d",
		"r[1-2]n[1-2]":     "r1n1 r1n2 r2n1 r2n2",
		"me@n[1-2]-ib":     "me@n1-ib me@n2-ib",
		"10.0.0.[1-2]":     "10.0.0.1 10.0.0.2",
		"":                 "",
	} {
		if names, err := Expand(list); err != nil || strings.Join(names, " ") != want {
			t.Errorf("%q gives %q, %v; want %s", list, names, err, want)
		}
	}
	if names, err := Expand("n[1-256]x[1-256]"); len(names) != MaxNames {
		t.Errorf("the longest list gives %d names, %v", len(names), err)
	}
}

func TestRefusals(t *testing.T) {
	for list, want := range map[string]string{
		"n[1-2":                              "do not pair up",
		"n1-2]":                              "do not pair up",
		"n[[1-2]]":                           "do not pair up",
		"n[]":                                "neither a number",
		"n[1,]":                              "neither a number",
		"n[a-c]":                             "neither a number",
		"n[1-]":                              "neither a number",
		"n[1-99999999999999999999]":          "neither a number",
		"n[4-1]":                             "backwards",
		"n[0-999999999999999999]":            "more than 65536",
		"n[1-65536],m":                       "more than 65536",
		strings.Repeat("[0-9]", 30):          "more than 65536",
		strings.Repeat("n,", MaxNames+1):     "more than 65536",
		strings.Repeat("[1]", 300):           "longer than 256",
		strings.Repeat("n", 256) + "[1-999]": "longer than 256",
	} {
		if _, err := Expand(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %q", list, err, want)
		}
	}
}
