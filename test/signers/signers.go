// Package signers signs charts and commits with the real programs, which `make signers` and `make helm` install: cosign,
// helm, gpg and ssh-keygen. A program that fails causes a panic.
package signers

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// T is what testing.T and Ginkgo have in common.
type T interface {
	TempDir() string
	Cleanup(func())
}

// Program returns the path of a program in the checkout, or else on the PATH.
func Program(name string) string {
	_, here, _, _ := runtime.Caller(0)
	for _, dir := range []string{".tools/signers/bin", "bin"} {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(here), "../..", dir, name)); err == nil {
			return path
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		panic(fmt.Sprintf("run `make signers helm` first: %v", err))
	}
	return path
}

// run has a folder as the program's home. Its proxy is a closed port, so that it can reach nothing but loopback.
func run(home, program string, args ...string) []byte {
	var complaint bytes.Buffer
	command := exec.Command(Program(program), args...)
	command.Dir, command.Stderr = home, &complaint
	command.Env = []string{
		"HOME=" + home, "GNUPGHOME=" + home, "COSIGN_PASSWORD=", "HTTPS_PROXY=http://127.0.0.1:1", "HTTP_PROXY=http://127.0.0.1:1",
	}
	output, err := command.Output()
	if err != nil {
		panic(fmt.Sprintf("%s %s: %v: %s", program, strings.Join(args, " "), err, &complaint))
	}
	return output
}

func write(dir, name string, content []byte) string {
	path := filepath.Join(dir, name)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, content, 0o700))
	return path
}

func read(dir, name string) []byte {
	return must(os.ReadFile(filepath.Join(dir, name)))
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[V any](value V, err error) V {
	check(err)
	return value
}
