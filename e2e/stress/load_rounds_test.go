//go:build stress

package stress

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// Half of the rounds are one project's. The others are programs', through the CLI and through HTTP.
func TestLoadOfRounds(t *testing.T) {
	lanes := []struct {
		name   string
		rounds func(*testing.T, int)
		count  int
	}{{"project", roundsOfAProject, 500}, {"CLI", roundsOfTheCLI, 250}, {"HTTP", roundsOfTheAPI, 250}}
	atOnce(t, len(lanes), func(i int) {
		t.Run(lanes[i].name, func(t *testing.T) { lanes[i].rounds(t, size(lanes[i].count)) })
	})
}

// keptCheckpoints is how many rounds can add to a project's state before the oldest expire.
const keptCheckpoints = 200

func roundsOfAProject(t *testing.T, count int) {
	u := newLoadUser(t)
	u.Write("round", "0")
	u.GitInit()
	round := 0
	rounds := func(count int) {
		for range count {
			round++
			result := u.Sh(fmt.Sprintf("cat round; printf %d > round; exit %d", round, round%100))
			assert.Equal(t, []any{fmt.Sprint(round - 1), "", round % 100}, []any{result.Stdout, result.Stderr, result.Status})
		}
	}
	files, bytes := u.growthOver("a project", count, rounds)
	if count/2 > keptCheckpoints {
		assert.Less(t, files, count/2, "the second half adds files with each round")
		assert.Less(t, bytes, int64(count/2)*200, "the second half adds bytes with each round")
	}
	assert.LessOrEqual(t, strings.Count(u.Agentbox("checkpoint", "list", "--json").OK(), `"id"`), keptCheckpoints*5/4)
}

func roundsOfTheCLI(t *testing.T, count int) {
	u := newLoadUser(t)
	files, bytes := u.growthOver("programs, CLI", count, func(count int) {
		for round := range count {
			id := u.newProgram()
			assert.Equal(t, fmt.Sprint(round), u.Agentbox("sandbox", "exec", id, "--", "echo", fmt.Sprint(round)).OK())
			u.Agentbox("sandbox", "kill", id).OK()
		}
	})
	assert.Equal(t, []any{0, int64(0)}, []any{files, bytes})
}

func roundsOfTheAPI(t *testing.T, count int) {
	u := newLoadUser(t)
	api := u.startAPI()
	newGauge(t).watch("engine", api.PID).assertFlat("programs, HTTP", (count+*waves-1) / *waves, func(count int) {
		for round := range count {
			id := u.remember(api.create())
			assert.Equal(t, fmt.Sprintln(round), api.run(id, fmt.Sprint("echo ", round)))
			api.call("DELETE", "/"+id, nil)
		}
	})
	u.Agentbox("engine", "stop").OK()
	u.assertNothingLeft()
}

// growthOver returns what the second half of the rounds added to ~/.agentbox.
func (u *loadUser) growthOver(name string, count int, rounds func(count int)) (files int, bytes int64) {
	for _, half := range []string{"first", "second"} {
		filesBefore, bytesBefore := u.state()
		began := time.Now()
		rounds(count / 2)
		each := time.Since(began) / time.Duration(count/2)
		u.assertNothingLeft()
		filesAfter, bytesAfter := u.state()
		files, bytes = filesAfter-filesBefore, bytesAfter-bytesBefore
		u.t.Logf("%s, %s %d rounds: %v each; ~/.agentbox has %d files (%+d) and %d bytes (%+d)",
			name, half, count/2, each.Round(time.Millisecond), filesAfter, files, bytesAfter, bytes)
	}
	return files, bytes
}
