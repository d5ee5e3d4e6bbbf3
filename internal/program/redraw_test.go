package program

import (
	"regexp"
	"strings"
	"testing"
)

func TestALineThatIsRedrawnGivesItsLastValues(t *testing.T) {
	for name, printed := range map[string]string{
		"a return after each":  "IOPS=10\rIOPS=500\rIOPS=81000\r\n",
		"a return before each": "\r\x1b[KIOPS=10\r\x1b[KIOPS=81000",
		"then wiped":           "IOPS=10\rIOPS=81000\r          \rdone\n",
	} {
		t.Run(name, func(t *testing.T) {
			o := output{patterns: metricPatterns{"iops": regexp.MustCompile(`IOPS=([0-9.]+)`)}}
			o.read(strings.NewReader(printed))
			s := o.sample()
			wantWarnings(t, s)
			if got := metricValues(s.Metrics)["iops"]; got != 81000 {
				t.Errorf("iops is %v, want 81000", got)
			}
		})
	}
}
