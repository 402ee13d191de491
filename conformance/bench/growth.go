package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

var onlyShapes = flag.String("shapes", "", "in the growth table, only the rows whose name has this text")

// mostGrowth is how many times the CPU time an input of ten times the size may take.
const mostGrowth = 15

// shape is a command on an input that grows in one direction.
type shape struct {
	// input describes the input, whose size is N.
	input string
	size  int
	write func(t *tree, size int)
	// args are split at spaces, and @ in them stands for the input's folder.
	args string
	exit int
}

func (s shape) name() string {
	words := strings.Fields(s.args)
	command := words[0]
	if command == "manifests" {
		command += " " + words[1]
	}
	for _, flag := range []string{"--against", "--fresh", "--catalog"} {
		if strings.Contains(s.args, flag) && command != "upgrade-plan" {
			command += " " + flag
		}
	}
	return fmt.Sprintf("`%s`, %s", command, s.input)
}

// at returns the command for one size. Its input is written anew for each run,
// since some commands change it.
func (s shape) at(olmgraph, dir string, size int) command {
	argv := []string{olmgraph}
	for arg := range strings.FieldsSeq(s.args) {
		if rest, inside := strings.CutPrefix(arg, "@"); inside {
			arg = filepath.Join(dir, rest)
		}
		argv = append(argv, arg)
	}
	return command{argv: argv, exit: s.exit, before: func() error {
		t := &tree{dir: dir, err: os.RemoveAll(dir)}
		s.write(t, size)
		return t.err
	}}
}

// growth shows the cost of each shape at one and ten times its size.
func (b *bench) growth() error {
	fmt.Printf("| Work | N | At N | At 10 N | CPU time | Within %d× |\n|---|---|---|---|---|---|\n", mostGrowth)
	for _, s := range shapes {
		if !strings.Contains(s.name(), *onlyShapes) {
			continue
		}
		costs, err := measure(b.runs, s.at(b.olmgraph, filepath.Join(b.dir, "small"), s.size), s.at(b.olmgraph, filepath.Join(b.dir, "large"), 10*s.size))
		if err != nil {
			return err
		}
		small, large := costs[0], costs[1]
		verdict := "yes"
		if large.cpu > mostGrowth*small.cpu {
			verdict = "**no**"
		}
		fmt.Printf("| %s | %d | %.2f s CPU, %.0f MiB | %.2f s CPU, %.0f MiB | %.1f× | %s |\n",
			s.name(), s.size, small.cpu, small.peak, large.cpu, large.peak, large.cpu/small.cpu, verdict)
	}
	return nil
}
