// Package cputime reads how much of the processors a process has had.
package cputime
