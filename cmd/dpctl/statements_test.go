package main

import (
	"encoding/json"
	"errors"
	"os"

	"github.com/dpctl/dpctl/internal/bqfake"
)

// closeFake stops a fake. If DPCTL_TEST_STATEMENTS names a folder, it first leaves there what the fake was asked to run,
// for the oracle to resolve.
func closeFake(fake *bqfake.Server, test string) {
	defer fake.Close()
	dir, statements := os.Getenv("DPCTL_TEST_STATEMENTS"), fake.Statements()
	if dir == "" || len(statements) == 0 {
		return
	}
	file, err := os.CreateTemp(dir, "*.json")
	if err == nil {
		err = errors.Join(json.NewEncoder(file).Encode(struct {
			Test       string             `json:"test"`
			Statements []bqfake.Statement `json:"statements"`
		}{test, statements}), file.Close())
	}
	if err != nil {
		panic(err) // a script's clean-up has no other way to fail its test
	}
}
