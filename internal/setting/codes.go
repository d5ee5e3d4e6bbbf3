package setting

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// The verbs API takes the MTU and the timers as codes, and people copy them from other tools.
// A spec takes what the code stands for, and a refusal translates.

// OtherNames has, by kind of block, the attribute for each name that the verbs API, rdma_cm or perftest gives it.
var OtherNames = map[string]map[string]string{
	"qp": {
		"qp_type": "transport", "max_send_wr": "send_depth", "tx_depth": "send_depth", "max_recv_wr": "recv_depth", "rx_depth": "recv_depth",
		"max_wr": "srq_depth", "sq_sig_all": "signal_every", "cq_mod": "signal_every", "max_inline_data": "inline", "inline_size": "inline",
		"path_mtu": "mtu", "timeout": "ack_timeout", "qp_timeout": "ack_timeout", "retry_cnt": "retry", "retry_count": "retry",
		"tclass": "traffic_class", "tos": "traffic_class", "sl": "service_level", "rnr_retry_count": "rnr_retry", "min_rnr_timer": "rnr_delay",
		"max_send_sge": "max_sge", "max_recv_sge": "max_sge", "max_dest_rd_atomic": "max_rd_atomic", "initiator_depth": "max_rd_atomic",
		"responder_resources": "max_rd_atomic", "outs": "max_rd_atomic", "use_hugepages": "huge_pages",
	},
	"polling": {"cqe": "cq_depth"},
}

// pathMTUs are in the order of their codes, from 1.
var pathMTUs = []int{256, 512, 1024, 2048, 4096}

var pathMTU = Type[int]{Name: "size", Range: "256, 512, 1024, 2048 or 4096", Parse: func(v cty.Value) (int, error) {
	if code, err := hcleval.Integer(1, len(pathMTUs))(v); err == nil {
		return 0, fmt.Errorf("it is a size in bytes, not a verbs code. Code %d is IBV_MTU_%d, so write %[2]d", code, pathMTUs[code-1])
	}
	size, err := hcleval.ByteSize(0, rules.MaxMessageSize)(v)
	if err == nil && !slices.Contains(pathMTUs, size) {
		err = hcleval.Expected("a path MTU of 256, 512, 1024, 2048 or 4096", v)
	}
	return size, err
}}

const timerCodes = 32

// timerCode is one of the codes that a queue pair's timer can have.
type timerCode interface {
	~uint8
	Duration() time.Duration
}

func timer[Code timerCode]() Type[Code] {
	const slack = 20 // a twentieth, so that "8us" may stand for 8.19us
	shortest, longest := nearestCode[Code](0).Duration(), nearestCode[Code](24*time.Hour).Duration()
	return Type[Code]{
		Name: "duration", Range: quantity.FormatDuration(shortest) + " to " + quantity.FormatDuration(longest),
		Parse: func(v cty.Value) (Code, error) {
			if code, err := hcleval.Integer(0, timerCodes-1)(v); err == nil {
				return 0, translate(Code(code))
			}
			d, err := hcleval.PositiveDuration(v)
			return nearestCode[Code](d), err
		},
		Doubt: func(v cty.Value) string {
			d, err := hcleval.PositiveDuration(v)
			if err != nil || d >= shortest-shortest/slack && d <= longest+longest/slack {
				return ""
			}
			return fmt.Sprintf("cannot be %s, since the verbs API encodes only %s to %s. It will be %s", quantity.FormatDuration(d),
				quantity.FormatDuration(shortest), quantity.FormatDuration(longest), quantity.FormatDuration(nearestCode[Code](d).Duration()))
		},
		Show: func(c Code) string { return fmt.Sprintf("%s(code %d)", quantity.FormatDuration(c.Duration()), c) },
		Save: func(c Code) any { return c.Duration().String() },
	}
}

// noTimeout spells the code of an ack timeout that never expires.
const noTimeout = "none"

func ackTimeout() Type[verbs.AckTimeout] {
	timed := timer[verbs.AckTimeout]()
	t := timed
	t.Range += ", or `\"" + noTimeout + "\"`"
	t.Parse = func(v cty.Value) (verbs.AckTimeout, error) {
		if _, err := hcleval.OneOf(noTimeout)(v); err == nil {
			return 0, nil
		}
		return timed.Parse(v)
	}
	t.Show = func(code verbs.AckTimeout) string {
		if code == 0 {
			return noTimeout
		}
		return timed.Show(code)
	}
	t.Save = func(code verbs.AckTimeout) any {
		if code == 0 {
			return noTimeout
		}
		return timed.Save(code)
	}
	return t
}

var transport = Type[verbs.Transport]{
	Name: "choice", Range: "`rc`, `uc`", Choices: offer("rc", "uc"),
	Parse: func(v cty.Value) (verbs.Transport, error) {
		name, err := hcleval.OneOf("rc", "uc")(v)
		if name == "uc" {
			return verbs.UC, err
		}
		return verbs.RC, err
	},
	Show: func(t verbs.Transport) string { return strings.ToLower(t.String()) },
	Save: func(t verbs.Transport) any { return strings.ToLower(t.String()) },
}

// translate is the refusal of a timer that was given as a code.
func translate[Code timerCode](code Code) error {
	const problem = "it is a duration, not a verbs code"
	if code.Duration() == 0 {
		return fmt.Errorf("%s. Code %d never expires, so write %q", problem, code, noTimeout)
	}
	return fmt.Errorf("%s. Code %d is %q, so write that", problem, code, spell(code.Duration()))
}

// spell drops a fraction that follows two digits. The result still rounds to the same code.
func spell(d time.Duration) string {
	for _, unit := range []time.Duration{time.Second, time.Millisecond, time.Microsecond} {
		if d >= 10*unit && d < 1000*unit {
			d = d.Round(unit)
		}
	}
	return quantity.FormatDuration(d)
}

// nearestCode rounds a duration to a code, but never to one that does not expire.
func nearestCode[Code timerCode](d time.Duration) Code {
	best := Code(1)
	for code := range Code(timerCodes) {
		if code.Duration() > 0 && (code.Duration()-d).Abs() < (best.Duration()-d).Abs() {
			best = code
		}
	}
	return best
}
