//go:build vm

package observe

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	lookup  = build("lookup", func() []string { return cc("testdata/lookup.c") })
	preload = build("preload.so", func() []string { return cc("-shared", "-fPIC", "testdata/preload.c") })
	early   = linked("early.so", "-shared", "-fPIC", "testdata/early.c")
	static  = build("static", func() []string { return cc("-static", nullDevice+"exercise.c", nullDevice+"extended.c") })
)

// siteOf is the place of the last post of a send.
func siteOf(s *Snapshot) (site string) {
	for _, thread := range s.Threads {
		for _, call := range thread.Calls {
			if call.Call == PostSend {
				site = call.Site
			}
		}
	}
	return site
}

func TestChildrenShareTheLedger(t *testing.T) {
	bothBuilds(t, func(t trial) {
		s := t.observe("sh", "-c", `"$0" send_one fork_child send_one poll_all & "$0" send_one poll_all; wait $!`, exercise())
		done := []int64{s.QPs[0].Done.Requests, s.QPs[1].Done.Requests}
		want(t, "sends done by each queue pair", [2]int64{slices.Min(done), slices.Max(done)}, [2]int64{1, 2})
		want(t, "threads", len(s.Threads), 3)

		if site := siteOf(t.take("fork_child", "send_one")); !strings.HasPrefix(site, "post_one") {
			t.Errorf("a forked child's site is %q", site)
		}
	})
}

func TestAProgramThatOpensTheLibraryIsSeen(t *testing.T) {
	bothBuilds(t, func(t trial) {
		for _, how := range []string{"dlsym", "dlvsym"} {
			want(t, "sends done with "+how, t.observe(lookup(), device(), how).QPs[0].Done.Requests, 1)
		}
	})
}

func TestAUsersOwnPreloadStays(t *testing.T) {
	bothBuilds(t, func(t trial) {
		t.preloads = append(t.preloads, preload())
		s, out := t.run(exercise(), "send_one")
		want(t, "its output", out, "wrapped ibv_get_device_list\nwrapped ibv_alloc_pd\n")
		want(t, "sends posted", s.QPs[0].Posted.Requests, 1)
	})
}

func TestAnotherLibrarysConstructorIsSeen(t *testing.T) {
	bothBuilds(t, func(t trial) {
		t.preloads = append(t.preloads, early())
		want(t, "the first queue pair", t.take().QPs[0].Transport, UC)
	})
}

func TestAProgramBuiltWithASanIsSeen(t *testing.T) {
	t.Parallel()
	program := linked("exercise-asan", "-fsanitize=address", nullDevice+"exercise.c")()
	trial := shipped(t)
	want(trial, "sends posted", trial.observe(program, "classic").QPs[0].Posted.Requests, 4)
}

func TestAStaticProgramIsNotObserved(t *testing.T) {
	t.Parallel()
	if s, _ := shipped(t).run(static(), "classic"); !strings.Contains(s.Blind(), "not loaded") {
		t.Errorf("the ledger says %q", s.Blind())
	}
}

func TestSitesHaveNames(t *testing.T) {
	t.Parallel()
	source := nullDevice + "exercise.c"
	before, _, _ := bytes.Cut(must(os.ReadFile(source)), []byte("// the site"))
	line := fmt.Sprintf(`^post_one \(exercise\.c:%d\)$`, 1+bytes.Count(before, []byte("\n")))
	// The compiler gives the function the name that C++ or Rust would.
	named := func(symbol string) []string { return []string{"-O1", "-Dpost_one=" + symbol} }
	for name, c := range map[string]struct {
		flags []string
		site  string
	}{
		"inlined":     {[]string{"-O1", "-g"}, line},
		"unoptimised": {[]string{"-O0", "-g", "-no-pie"}, line},
		"stripped":    {[]string{"-O1", "-s"}, `^stripped\+0x[0-9a-f]+$`},
		"cpp":         {named("_ZN4wire7Channel4postEi"), `^wire::Channel::post \(cpp\+0x[0-9a-f]+\)$`},
		"rust":        {named("_ZN4wire7Channel4post17h0123456789abcdefE"), `^wire::Channel::post \(rust\+0x[0-9a-f]+\)$`},
	} {
		t.Run(name, func(t *testing.T) {
			program := linked(name, append(c.flags, source)...)()
			if site := siteOf(shipped(t).observe(program, "send_one")); !regexp.MustCompile(c.site).MatchString(site) {
				t.Errorf("the site is %q, want %s", site, c.site)
			}
		})
	}
}
