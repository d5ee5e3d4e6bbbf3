package keeper

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// procFile is empty if the process has gone, or the file may not be read.
func procFile(pid int, name string) []byte {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return bytes.TrimSpace(text)
}

func stateAndParent(pid int) (state string, parent int) {
	// They follow the name, which may hold anything.
	stat := procFile(pid, "stat")
	_, _ = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
	return state, parent
}

func children(of int) (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if _, parent := stateAndParent(pid); parent == of {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

var stackFrame = regexp.MustCompile(`\] ([\w.]+)\+`)

// Whereabouts says, a sentence for each, where the kernel has the first few processes
// that the keeper waits for.
func (p *Process) Whereabouts() (sentences []string) {
	const mostProcesses, mostFrames = 3, 6
	keeper := p.keeper.Process.Pid
	if state, _ := stateAndParent(keeper); state == "T" {
		sentences = append(sentences, fmt.Sprintf("Its keeper, process %d, is stopped and passes on no signal.", keeper))
	}
	pids := children(keeper)
	for _, pid := range pids[:min(len(pids), mostProcesses)] {
		state, _ := stateAndParent(pid)
		sentence := fmt.Sprintf("Process %d (%q) is in state %s", pid, procFile(pid, "comm"), state)
		var frames []string
		for _, frame := range stackFrame.FindAllSubmatch(procFile(pid, "stack"), mostFrames) { // which only root may read
			frames = append(frames, string(frame[1]))
		}
		if channel := string(procFile(pid, "wchan")); frames == nil && len(channel) > 1 {
			frames = []string{channel}
		}
		if frames != nil {
			sentence += ", in the kernel's " + strings.Join(frames, " < ")
		}
		sentences = append(sentences, sentence+".")
	}
	return sentences
}
