package termtext

import (
	"encoding/json"
	"testing"
)

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[2J\a": `\x1b[2J\x07`, "fail\rpass": `fail\x0dpass`, "\u009b1m\x7f": `\u009b1m\u007f`, "\x9b": `\x9b`, "\u202eliaf": `\u202eliaf`,
		"a\r\n\tb\n": "a\n\tb\n", "é → 日本 \ufffd \\": "é → 日本 \ufffd \\",
	} {
		if got := Escape(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	if got := Line("a\n\tb"); got != `a\n\tb` {
		t.Errorf("a name became %q", got)
	}
}

func TestJSONKeepsItsValue(t *testing.T) {
	const text = "\\\u009b\x1b\x7f\r\n\u202e"
	encoded, _ := json.Marshal(text)
	var got string
	if err := json.Unmarshal([]byte(Escape(string(encoded))), &got); err != nil || got != text {
		t.Errorf("%q, %v", got, err)
	}
}
