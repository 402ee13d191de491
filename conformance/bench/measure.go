package main

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// cost is what one process took.
type cost struct {
	wall, cpu float64 // seconds
	peak      float64 // MiB resident
}

func (c cost) String() string {
	digits := 2
	if c.wall < 0.1 {
		digits++
	}
	return fmt.Sprintf("%.*f s, %.2f s CPU, %.0f MiB", digits, c.wall, c.cpu, c.peak)
}

// command is a program with its arguments, and the exit code it must give.
type command struct {
	argv []string
	exit int
	// before, if set, runs before each measurement.
	before func() error
}

// measure runs the commands in turn, so that a busy spell of the machine hits
// all alike, and returns the median cost of each.
func measure(runs int, commands ...command) ([]cost, error) {
	samples := make([][]cost, len(commands))
	for range runs {
		for i, c := range commands {
			sample, err := c.run()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], sample)
		}
	}
	medians := make([]cost, len(commands))
	for i, all := range samples {
		medians[i] = cost{
			median(all, func(c cost) float64 { return c.wall }),
			median(all, func(c cost) float64 { return c.cpu }),
			median(all, func(c cost) float64 { return c.peak }),
		}
	}
	return medians, nil
}

func median(all []cost, of func(cost) float64) float64 {
	values := make([]float64, len(all))
	for i, c := range all {
		values[i] = of(c)
	}
	slices.Sort(values)
	return values[len(values)/2]
}

func (c command) run() (cost, error) {
	if c.before != nil {
		if err := c.before(); err != nil {
			return cost{}, err
		}
	}
	cmd := exec.Command(c.argv[0], c.argv[1:]...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		return cost{}, err
	}
	state := cmd.ProcessState
	if state.ExitCode() != c.exit {
		return cost{}, fmt.Errorf("%.200s: exit code %d, want %d\n%.2000s", strings.Join(c.argv, " "), state.ExitCode(), c.exit, &stderr)
	}
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // counts bytes, not KiB
		peak /= 1024
	}
	return cost{wall.Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), peak}, nil
}
