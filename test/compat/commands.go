package compat

import (
	"bytes"
	_ "embed" // For listCommands.
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed testdata/list_commands.go
var listCommands []byte

// Commands returns the commands and flags of the checkout at root. Neither help nor completion shows a flag that is
// hidden or deprecated, so it builds the binary with one more file, which prints the whole tree of commands.
func Commands(root string) (_ Surface, err error) {
	program, err := filepath.Abs(filepath.Join(root, "cmd", "helmward"))
	if err != nil {
		return nil, err
	}
	// The go command matches an overlay against real paths.
	if program, err = filepath.EvalSymlinks(program); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "helmward-compat-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	added, overlay := filepath.Join(scratch, "list_commands.go"), filepath.Join(scratch, "overlay.json")
	replacements, err := json.Marshal(map[string]map[string]string{
		"Replace": {filepath.Join(program, "list_commands.go"): added},
	})
	if err != nil {
		return nil, err
	}
	err = errors.Join(os.WriteFile(added, listCommands, 0o600), os.WriteFile(overlay, replacements, 0o600))
	if err != nil {
		return nil, err
	}

	var complaints bytes.Buffer
	command := exec.Command("go", "run", "-overlay", overlay, ".")
	command.Dir, command.Stderr = program, &complaints
	listed, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("running cmd/helmward with testdata/list_commands.go: %w\n%s", err, &complaints)
	}
	return lines(listed), nil
}
