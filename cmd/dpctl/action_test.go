package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var runScript = regexp.MustCompile(`(?m)^      run: \|?(.*\n(?:        .*\n)*)`)

func TestTheActionPassesInputsAsWords(t *testing.T) {
	t.Parallel()
	action, err := os.ReadFile("../../action.yml")
	must(t, err)
	scripts := runScript.FindAllStringSubmatch(string(action), -1)
	if len(scripts) != strings.Count(string(action), "shell: bash") {
		t.Fatalf("found only %d scripts", len(scripts))
	}
	for _, script := range scripts {
		if strings.Contains(script[1], "${{") {
			t.Errorf("a script holds an expression:\n%s", script[1])
		}
	}

	binary := filepath.Join(t.TempDir(), "print words")
	must(t, os.WriteFile(binary+".sh", []byte(`printf '[%s]' "$@"; exit 3`), 0o666))
	// Through sh, since a file that was just written may be too busy to execute.
	script := strings.Replace(scripts[len(scripts)-1][1], `exec "$BINARY"`, `exec sh "$BINARY.sh"`, 1)
	step := exec.Command("bash", "-eo", "pipefail", "-c", script)
	step.Env = []string{"PATH=" + os.Getenv("PATH"), "BINARY=" + binary, "DIRECTORY=my shop", "ARGS=plan  --base origin/a;$HOME\n* 'b'"}
	output, _ := step.CombinedOutput()
	if want := "[--directory=my shop][plan][--base][origin/a;$HOME][*]['b']"; string(output) != want || step.ProcessState.ExitCode() != 3 {
		t.Errorf("the step gave %s and %s, want %s and 3", output, step.ProcessState, want)
	}
}
