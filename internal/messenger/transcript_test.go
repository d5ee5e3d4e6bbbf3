package messenger

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/msgr"
)

// TestTranscripts plays the scripts in testdata/transcripts, which
// docs/flow-control.md describes. -rewrite replaces their expected output.
func TestTranscripts(t *testing.T) {
	datadriven.Walk(t, "testdata/transcripts", func(t *testing.T, path string) {
		s := script{t: t}
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			output, err := s.play(d)
			if err != nil {
				d.Fatalf(t, "%v", err)
			}
			return output
		})
	})
}

// script turns the commands of one transcript into actions on its stage.
type script struct {
	t     *testing.T // of the whole file, because the stage outlives a command
	stage *stage
}

// play carries out a command, and returns what happened and both ledgers.
func (s *script) play(d *datadriven.TestData) (string, error) {
	if d.Input != "" {
		return "", fmt.Errorf("%s must be followed by ----, not by %q", d.Cmd, d.Input)
	}
	action, err := s.parse(d.Cmd, &arguments{unread: d.CmdArgs})
	if err != nil {
		return "", fmt.Errorf("%s: %w", d.Cmd, err)
	}
	if (d.Cmd == "pair") != (s.stage == nil) {
		return "", errors.New("pair must be the first command, and come only once")
	}
	action()
	output := s.stage.report()
	if s.stage.imbalance != nil {
		return "", fmt.Errorf("%w\n%s", s.stage.imbalance, output)
	}
	return output, nil
}

func (s *script) parse(command string, args *arguments) (action func(), err error) {
	switch command {
	case "pair":
		settings := pairSettings(args)
		action = func() { s.stage = newStage(s.t, settings) }
	case "send":
		side, count, size := args.side(), args.number("count", 1, 1), args.number("size", segmentPayload, 0)
		action = func() { s.stage.send(side, count, size) }
	case "consume":
		side, count := args.side(), args.number("count", 1, 1)
		action = func() { s.stage.consume(side, count) }
	case "drain":
		side := args.side()
		action = func() { s.stage.drain(side) }
	case "step":
		side := args.side()
		action = func() { s.stage.step(side) }
	case "deliver":
		action = func() { s.stage.deliver() }
	case "settle":
		rounds := args.number("rounds", 20, 1)
		action = func() { s.stage.settle(rounds) }
	default:
		return nil, errors.New("unknown command; there are pair, send, consume, drain, step, deliver and settle")
	}
	return action, args.finish()
}

// segmentPayload fills a segment, so that by default a message costs one credit.
const segmentPayload = rules.MinSegmentSize - headerSize

// pairSettings are those of both ends. Unlike a spec's they are not validated,
// so a transcript can show why a spec is refused.
func pairSettings(args *arguments) msgr.Settings {
	policy := args.policy()
	fc, receives := msgr.FlowControl{Policy: policy.Name}, 4
	if policy.UsesWindow {
		fc.Window, fc.Threshold = args.number("window", 4, 1), args.number("threshold", 2, 1)
		receives = rules.ReceivesNeeded(fc, fc)
	}
	segmentation := msgr.Segmentation{Size: rules.MinSegmentSize, Transfer: msgr.TransferSend}
	if size := args.number("ring_size", 0, 2*rules.MinSegmentSize); size > 0 {
		segmentation.Transfer, segmentation.RingSize = msgr.TransferWriteImm, size
	}
	return msgr.Settings{
		QP: msgr.QPSettings{
			SendDepth: args.number("send_depth", 32, 1), RecvDepth: args.number("recv_depth", receives, 1),
			SignalEvery: args.number("signal_every", 0, 0), RNRRetry: args.number("rnr_retry", 0, 0), RNRDelay: stageRNRDelay,
		},
		FlowControl:  fc,
		Segmentation: segmentation,
		Polling:      msgr.Polling{Mode: msgr.PollBusy, CQ: msgr.CQShared, Batch: 64},
	}
}

func TestTranscriptMistakesAreNamed(t *testing.T) {
	for _, c := range []struct{ script, want string }{
		{"jump a", "jump: unknown command"},
		{"step a", "pair must be the first command"},
		{"pair; pair", "come only once"},
		{"pair windw=4", `unknown or repeated argument "windw=4"; it takes policy, window,`},
		{"pair window=4 window=5", `unknown or repeated argument "window=5"`},
		{"pair policy=none window=4", `unknown or repeated argument "window=4"`},
		{"pair policy=best", `unknown policy "best"`},
		{"pair threshold=0", `threshold must be a number from 1 up, not "0"`},
		{"pair; send a count=few", `count must be a number from 1 up, not "few"`},
		{"pair; send c", "the first argument must be a or b"},
		{"pair; deliver a", `unknown or repeated argument "a"; it takes none`},
		{"pair\ndeliver", "pair must be followed by ----"},
	} {
		s := script{t: t}
		var err error
		for text := range strings.SplitSeq(c.script, "; ") {
			line, input, _ := strings.Cut(text, "\n")
			d := datadriven.TestData{Input: input}
			if d.Cmd, d.CmdArgs, err = datadriven.ParseLine(line); err == nil {
				_, err = s.play(&d)
			}
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gave %v, want %s", c.script, err, c.want)
		}
	}
}
