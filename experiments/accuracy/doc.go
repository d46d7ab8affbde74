// Package accuracy holds only tests. They set the simulator's predictions beside
// recordings of real Argo, Kueue and Slurm controllers; with -v they print the
// tables of docs/accuracy.md.
package accuracy
