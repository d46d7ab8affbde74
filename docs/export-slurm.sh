#!/bin/sh
# Writes what gpuqsim needs of a Slurm cluster into a new folder. It only reads.
#
#   sh export-slurm.sh FOLDER [DAYS]      then: gpuqsim replay FOLDER
#
# Run it as a user who may see all jobs. DAYS of history are exported, 30 by default.
set -eu
[ $# -ge 1 ] || { echo "usage: $0 FOLDER [DAYS]" >&2; exit 2; }
mkdir -- "$1"
cd -- "$1"
since=now-${2:-30}days

# One clock and one layout, whatever the user's settings.
export TZ=UTC SLURM_TIME_FORMAT=standard SLURM_BITSTR_LEN=0

# save FILE COMMAND... keeps the output, unless the command fails or has nothing to list.
save() {
	file=$1
	shift
	if ! "$@" > "$file"; then
		echo "$file is left out, as $1 failed" >&2
		rm "$file"
	elif ! grep -q = "$file" && [ "$(wc -l < "$file")" -le 1 ]; then
		rm "$file"
	fi
}

scontrol show config > config.txt
cluster=$(sed -n 's/^ClusterName *= *//p' config.txt)
save nodes.txt scontrol -a -o show nodes
save partitions.txt scontrol -a -o show partition
save topology.txt scontrol show topology
save licenses.txt scontrol -o show licenses
save reservations.txt scontrol -o show reservation

limits=GrpTRES,GrpJobs,GrpSubmit,GrpTRESMins,GrpTRESRunMins,GrpWall,MaxTRES,MaxTRESPerNode,MaxTRESMins,MaxWall
save qos.txt sacctmgr -P show qos
save assoc.txt sacctmgr -P show assoc cluster="$cluster" \
	format="Cluster,ID,Account,User,Partition,ParentName,Share,Priority,QOS,DefaultQOS,$limits,MaxJobs,MaxSubmit"
save sshare.txt sshare -a -P
save events.txt sacctmgr -P show event cluster="$cluster" start="$since" format=Cluster,NodeName,Start,End,State,Reason
save reservations-history.txt sacctmgr -P show reservation cluster="$cluster" start="$since" \
	format=Cluster,Name,ID,Start,End,NodeNames,Flags,Associations,TRES

# Without a list of states, sacct leaves out each job that has no Eligible time, even one that ran.
save sacct.txt sacct -a -X -D -P -S "$since" -E now -s PD,R,S,CD,F,TO,CA,NF,PR,OOM,DL,BF,RQ \
	-o JobID,User,Account,Partition,QOS,Submit,Eligible,Start,End,Elapsed,Timelimit,State,NNodes,ReqTRES,AllocTRES,Priority,Reservation,ReservationId,NodeList,Constraints
save squeue.txt squeue -a -O "$(printf '%s:|,' JobArrayID Name UserName Account Partition QOS SubmitTime StartTime TimeLimit State \
	NumNodes tres-alloc tres-per-node PriorityLong Reason Dependency Reservation Licenses OverSubscribe ReqSwitch Wait4Switch NodeList)Feature:"
