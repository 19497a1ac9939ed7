package screen

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/charmbracelet/x/term"

	"github.com/agentbox-cli/agentbox/internal/lib/heir"
)

// RestoreCommand is the hidden command that calls Restore with its arguments.
const RestoreCommand = "restore-terminal"

// Keeper sees that a terminal gets its settings back if this process is killed. It is for one goroutine.
type Keeper struct {
	terminal *os.File
	modes    Modes
	// driver is the terminal driver's settings as JSON, or null if they are not this process's to change.
	driver []byte
	heir   *heir.Heir
	// undo is what the heir has been told to write.
	undo string
}

// Keep starts on a terminal. With raw, the caller is about to make it raw.
func Keep(terminal *os.File, raw bool) *Keeper {
	k := &Keeper{terminal: terminal, driver: []byte("null")}
	if raw {
		saved, _ := term.GetState(terminal.Fd()) // the caller meets a failure again
		k.driver, _ = json.Marshal(saved)
		k.tell("")
	}
	return k
}

// tell starts the heir when it is first needed. Without one, only a kill leaves the terminal as it is.
func (k *Keeper) tell(undo string) {
	if k.heir == nil {
		k.heir, _ = heir.Will{Args: []string{RestoreCommand, string(k.driver)}, Output: k.terminal, OwnSession: true}.Appoint()
	}
	if k.undo = undo; k.heir != nil {
		k.heir.Tell(undo)
	}
}

// Expect notes sequences that reach the terminal by another way.
func (k *Keeper) Expect(sequences string) {
	_, _ = k.modes.Write([]byte(sequences))
	k.tell(k.modes.Undo())
}

// Follow returns a writer to one of the terminal's files.
func (k *Keeper) Follow(file *os.File) io.Writer { return follower{k, file} }

type follower struct {
	*Keeper
	file *os.File
}

func (f follower) Write(data []byte) (int, error) {
	_, _ = f.modes.Write(data)
	undo := ""
	if f.Changed() {
		undo = f.modes.Undo()
	}
	if undo != f.undo {
		f.tell(f.undo + undo) // a kill may fall on either side of the write
		defer f.tell(undo)
	}
	return f.file.Write(data)
}

// Changed reports whether the output has left any setting off its default.
func (k *Keeper) Changed() bool { return k.modes.Redo() != "" }

// Tidy undoes what the output did.
func (k *Keeper) Tidy() { _, _ = k.terminal.WriteString(k.modes.Undo()) }

// Release is for when the terminal is as it should be.
func (k *Keeper) Release() {
	if k.heir != nil {
		k.heir.Dismiss()
	}
}

// Restore does a killed Keeper's work.
func Restore(terminal *os.File, driver, undo string) error {
	var saved *term.State
	if err := json.Unmarshal([]byte(driver), &saved); err != nil {
		return fmt.Errorf("this command is for agentbox itself to start: %w", err)
	}
	now, err := term.GetState(terminal.Fd())
	// The user's shell may have set its own by now. Unlike a raw terminal's, those have Ctrl-C on.
	if err == nil && saved != nil && now.Lflag&syscall.ISIG == 0 {
		err = term.Restore(terminal.Fd(), saved)
	}
	if err == nil {
		_, err = terminal.WriteString(undo)
	}
	return err
}
