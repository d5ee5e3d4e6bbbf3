// Package threads reads from /proc where the kernel has the threads of a process.
// That needs no help from the process, so it works on one that has hung.
package threads

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Describe gives a line for each thread of a process and of its children. Threads that
// are in the same place share a line. Only root may read their kernel stacks.
func Describe(ctx context.Context, pid int) string {
	// A read waits for as long as the process is stuck in an exec.
	described := make(chan string, 1)
	go func() {
		lines := describe(fmt.Sprint(pid))
		for _, task := range tasks(fmt.Sprint(pid)) {
			for child := range strings.FieldsSeq(read(task, "children")) {
				lines = append(lines, describe(child)...)
			}
		}
		described <- strings.Join(lines, "\n")
	}()
	select {
	case text := <-described:
		return text
	case <-ctx.Done():
		return fmt.Sprintf("the kernel does not say where process %d is: reading /proc hangs too", pid)
	}
}

func describe(pid string) (lines []string) {
	var places []string
	threadsAt := map[string][]string{}
	for _, task := range tasks(pid) {
		at := place(task)
		if threadsAt[at] == nil {
			places = append(places, at)
		}
		threadsAt[at] = append(threadsAt[at], filepath.Base(task))
	}
	for _, at := range places {
		lines = append(lines, fmt.Sprintf("process %s, thread %s: %s", pid, strings.Join(threadsAt[at], ", "), at))
	}
	return lines
}

func tasks(pid string) []string {
	dirs, _ := filepath.Glob("/proc/" + pid + "/task/*") // only a bad pattern fails
	return dirs
}

// place is a thread's state, and its kernel stack from the innermost function on.
func place(task string) string {
	_, state, _ := strings.Cut(read(task, "status"), "State:\t")
	state, _, _ = strings.Cut(state, "\n")
	var functions []string
	for frame := range strings.Lines(read(task, "stack")) {
		function, _, _ := strings.Cut(strings.TrimPrefix(frame, "[<0>] "), "+")
		functions = append(functions, strings.TrimSpace(function))
	}
	if len(functions) > 0 {
		return state + " in " + strings.Join(functions, " < ")
	}
	if function := read(task, "wchan"); function != "" && function != "0" {
		return state + " in " + function
	}
	return state
}

// read is empty if the thread has gone, or the file is not this user's to read.
func read(task, name string) string {
	text, _ := os.ReadFile(filepath.Join(task, name))
	return strings.TrimSpace(string(text))
}
