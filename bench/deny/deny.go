//go:build linux

// Deny runs a command that may not read or write the memory of other processes,
// as in many containers.
package main

import (
	"log"
	"os"
	"syscall"

	"github.com/parley-mpi/parley/internal/sandbox"
)

func main() {
	if err := sandbox.DenyCrossProcessAccess(); err != nil {
		log.Fatal(err)
	}
	log.Fatal(syscall.Exec("/usr/bin/env", os.Args, os.Environ()))
}
