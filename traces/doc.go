// Package traces makes the jobs of a run: it reads them from files, shapes and
// generates them, and writes them as a job CSV.
//
// [Open] undoes a file's compression and encoding. [Read] recognises each [Source]
// by its content, and joins them all into one [Trace]:
//
//   - In a table, the header settles the dialect (job CSV, sacct, a public trace)
//     and which field each column holds. A rowParser then makes a job of each row.
//   - JSON and YAML are taken one object at a time, each recognised by its keys.
//   - Slurm's rows and Kubernetes' objects are held until all files are read, since
//     one job may be spread over several: its runs, or its Workload, Job and Pods.
//
// Every row becomes part of a job, or is counted in a [FileReport] with the reason
// why it did not.
//
// [Workload.Jobs] gives the jobs of one replication: the trace's, filtered,
// resampled, repeated and sped up, and those of each [Generator]. [Write] writes
// jobs so that Read gets them back.
package traces
