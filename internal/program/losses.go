package program

import "fmt"

// loss is a way in which something that a program printed fails to reach its figures.
type loss int

const (
	longLine loss = iota
	unreadableReport
	nestedReport
	surplusMetric
	metricNotNumber
	partOfNumber
	progressNotNumber
	lossKinds
)

// lossWarnings each have a place for an example.
var lossWarnings = [lossKinds]string{
	longLine:          fmt.Sprintf("printed a line of more than %d KiB, which was cut into pieces and not read for metrics or progress. It began %%q.", longestLine>>10),
	unreadableReport:  `printed a line that was not read for metrics or progress, since it is not one JSON object whose "metrics" is an object: %q.`,
	nestedReport:      `printed a line that was not read for metrics or progress, since it has them inside another member: %q.`,
	surplusMetric:     fmt.Sprintf("printed more than %d metrics, and the rest were dropped. The first to go was %%q.", mostMetrics),
	metricNotNumber:   "gave a metric a value that is not a number, and was read as null. The first was %q.",
	partOfNumber:      "has a metric that may be wrong, since its expression took only part of a number. The first was %q.",
	progressNotNumber: "gave a progress that is not a number, and was ignored: %q.",
}

// losses has a warning about the first loss of each kind.
type losses [lossKinds]string

func (l *losses) note(kind loss, example []byte) {
	if l[kind] != "" {
		return
	}
	const longestExample = 80
	if len(example) > longestExample {
		example = append(example[:longestExample:longestExample], "..."...)
	}
	l[kind] = fmt.Sprintf(lossWarnings[kind], example)
}

func (l *losses) warnings() (warnings []string) {
	for _, warning := range l {
		if warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}
