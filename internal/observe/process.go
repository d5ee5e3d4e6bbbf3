package observe

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// Activity is what the kernel says that a thread is doing.
type Activity uint8

// The activities.
const (
	Gone      Activity = iota
	Running            // or waiting for a processor or a disk
	Napping            // until a timer ends
	Selecting          // in poll, select or epoll_wait
	Blocked            // on anything else, such as a lock or a read
	Stopped
)

// Process is one that has made queue pairs.
type Process struct {
	PID           int
	Gone, Stopped bool
	Runs          bool // any of its threads does
	// Busy says that a thread which polls no CQ runs or naps, and so may yet act.
	Busy bool
}

// readProcesses fills them in, and returns what each of their threads is doing.
func (s *Snapshot) readProcesses(cqs []cqEntry) map[int]Activity {
	pollers, activities := map[int]bool{}, map[int]Activity{}
	for i := range cqs {
		pollers[int(cqs[i].pollerTID)] = true
	}
	for i := range s.QPs {
		pid := s.QPs[i].PID
		if s.Process(pid) != nil {
			continue
		}
		p := Process{PID: pid, Gone: true}
		dirs, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))
		for _, dir := range dirs {
			id, _ := strconv.Atoi(filepath.Base(dir))
			doing := activityOf(dir)
			activities[id] = doing
			p.Gone, p.Stopped, p.Runs = p.Gone && doing == Gone, p.Stopped || doing == Stopped, p.Runs || doing == Running
			p.Busy = p.Busy || !pollers[id] && (doing == Running || doing == Napping)
		}
		s.Processes = append(s.Processes, p)
	}
	return activities
}

// Process is nil for one that made no queue pair.
func (s *Snapshot) Process(pid int) *Process {
	for i := range slices.Backward(s.Processes) {
		if s.Processes[i].PID == pid {
			return &s.Processes[i]
		}
	}
	return nil
}

// activityOf takes a thread's directory in /proc.
func activityOf(dir string) Activity {
	// The state follows the name, which may hold anything.
	stat, _ := os.ReadFile(dir + "/stat")
	at := bytes.LastIndex(stat, []byte(") "))
	if at < 0 || at+2 >= len(stat) || bytes.HasSuffix(stat[:at], []byte("(rdmactl-breaker")) {
		return Gone // the library's own thread is no part of the program
	}
	switch stat[at+2] {
	case 'Z', 'X':
		return Gone
	case 'T', 't':
		return Stopped
	case 'R', 'D':
		return Running
	}
	switch sleepsIn, _ := os.ReadFile(dir + "/wchan"); {
	case bytes.Contains(sleepsIn, []byte("nanosleep")):
		return Napping
	case bytes.Contains(sleepsIn, []byte("poll")), bytes.Contains(sleepsIn, []byte("select")):
		return Selecting
	case string(sleepsIn) == "0": // it has woken since
		return Running
	}
	return Blocked
}
