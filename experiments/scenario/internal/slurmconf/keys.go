package slurmconf

import (
	"regexp"
	"slices"
	"strings"
)

// A section classifies the keys of one kind of line or row as modelled or harmless.
// Any other key gets a warning, unless it has its default value.
type section struct {
	modelled []string
	harmless func() *regexp.Regexp
}

// newSection takes lists of keys. In harmless, a * stands for any letters.
func newSection(modelled, harmless string) section {
	pattern := strings.ReplaceAll(strings.Join(strings.Fields(harmless), "|"), "*", `\w*`)
	return section{strings.Fields(strings.ToLower(modelled)), lazyRegexp(`(?i)^(` + pattern + `)$`)}
}

var (
	controllerKeys = newSection(`AccountingStorageEnforce AuthInfo ClusterName DefCpuPerGPU DefMemPerCPU DefMemPerGPU DefMemPerNode
		DependencyParameters EnforcePartLimits FairShareDampeningFactor JobDefaults JobRequeue Licenses PreemptMode PreemptParameters PreemptType
		PriorityCalcPeriod PriorityDecayHalfLife PriorityFavorSmall PriorityFlags PriorityMaxAge PriorityType PriorityWeightAge
		PriorityWeightFairshare PriorityWeightJobSize PriorityWeightPartition PriorityWeightQOS ResvOverRun SchedulerParameters
		SchedulerType SelectType SelectTypeParameters SLURM_VERSION TopologyPlugin`,
		// An option that needs another, as ResumeRate needs ResumeProgram, leaves the warning to that one.
		`Accounting* Acct* AllowSpecResourcesUsage Auth* Backup* BatchStartTimeout Bcast* BOOT_TIME CacheGroups Cert* CheckpointType CommunicationParameters
		Control* CoreSpecPlugin CpuFreq* CredType CryptoType DataParserParameters DebugFlags DefaultStorage* EioTimeout EpilogMsgTime EpilogTimeout ExtSensors*
		FastSchedule FirstJobId GetEnvTimeout GpuFreqDef GresTypes GroupUpdate* HASH_VAL HashPlugin HealthCheckInterval HealthCheckNodeState HttpParserType
		InteractiveStepOptions JobAcct* JobCheckpointDir JobComp* JobContainerType JobCredential* JobFileAppend KeepAliveTime KillOnBadExit Launch* LogTimeFormat
		Mail* MaxDBDMsgs MaxJobId MaxNodeCount MaxStepCount MCSParameters MessageTimeout Metrics* MinJobAge Mpi* MULTIPLE_SLURMD NamespaceType NEXT_JOB_ID
		PluginDir PlugStackConfig PowerParameters PrEp* PriorityParameters PrioritySiteFactorParameters PrivateData ProctrackType PrologEpilogTimeout PrologFlags
		PrologTimeout Propagate* RebootProgram ReconfigFlags ResumeFailProgram ResumeRate ResumeTimeout ResvEpilog ResvProlog ReturnToService RoutePlugin
		SallocDefaultCommand SchedulerPort SchedulerTimeSlice ScronParameters SLURM_CONF Slurmctld* Slurmd* SlurmSched* SlurmUser Srun* StateSaveLocation
		SuspendExc* SuspendProgram SuspendRate SuspendTimeout Switch* Task* TCPTimeout TLS* TmpFS TrackWCKey TreeWidth Unkillable* UrlParserType UsePAM
		VSizeFactor WaitTime X11Parameters`)

	parameterKeys = newSection(`bf_interval bf_licenses bf_max_job_array_resv bf_max_job_part bf_max_job_test bf_max_job_user bf_one_resv_per_job
		bf_resolution bf_window bf_window_linear kill_invalid_depend max_switch_wait preempt_reorder_count preempt_youngest_first requeue_delay sched_interval`,
		// These concern the controller's own load, or job steps.
		`allow_zero_lic bf_continue bf_yield_* *_hetjob_steps disable_job_shrink enable_user_top enable_job_state_cache extra_constraints Ignore_NUMA
		ignore_*_validation max_rpc_cnt max_script_size max_submit_line_size no_backup_scheduling no_env_cache nohold_on_prolog_fail
		s*_wait_nodes spec_cores_first step_retry_* whole_hetjob`)

	priorityFlags = newSection(`NO_FAIR_TREE`, `FAIR_TREE CALCULATE_RUNNING`)

	nodeKeys = newSection(`NodeName Boards CoresPerSocket CoreSpecCount CPUs Procs Feature Features Gres MemSpecLimit RealMemory Sockets SocketsPerBoard
		State ThreadsPerCore Weight`, `BcastAddr CpuBind NodeAddr NodeHostname Port Reason TmpDisk`)

	partitionKeys = newSection(`PartitionName AllowAccounts AllowQos Default DefaultTime DefCpuPerGPU DefMemPerCPU DefMemPerGPU DefMemPerNode DenyAccounts
		DenyQos Exclusive GraceTime JobDefaults MaxCPUsPerNode MaxNodes MaxTime MinNodes Nodes OverSubscribe PreemptMode Priority PriorityJobFactor PriorityTier QOS
		Shared TRESBillingWeights`, `CpuBind Hidden NodeSets NodeIndices ResumeTimeout SuspendTimeout TotalCPUs TotalNodes TRES`)

	gresKeys = newSection(`AutoDetect Count File MultipleFiles Name NodeName Type`, `Cores CPUs Links`)

	qosKeys = newSection(`Name Priority GraceTime Preempt PreemptMode Flags UsageFactor GrpTRES GrpJobs GrpSubmit MaxTRES MaxTRESPerNode MinTRES MaxWall
		MaxTRESPU MaxJobsPU MaxSubmitPU MaxTRESPA MaxJobsPA MaxSubmitPA`, `ID Descr*`)

	assocKeys = newSection(`Cluster ID Account User Partition ParentName Share DefQOS GrpTRES GrpJobs GrpSubmit MaxTRES MaxTRESPerNode MaxJobs MaxSubmit MaxWall`,
		// The list of QOS only refuses jobs, and those never reach an export.
		`QOS* AdminLevel Admin Comment Coord* Def*Acc* Def*WCKey Descr* LFT RGT Lineage Org* Par*ID WCKeys Classification`)

	sharesKeys = newSection(`Account User Partition RawShares RawUsage`, `Cluster ID Norm* EffectvUsage Share LevelFS TRESRunMins GrpTRESRaw`)

	reservationKeys = newSection(`ReservationName Name ID StartTime EndTime TimeStart TimeEnd Nodes NodeName Flags Users Accounts Assocs`,
		// Features and PartitionName only chose the nodes that it lists.
		`Cluster Comment CoreCnt Duration Features NodeCnt PartitionName State TRES UnusedWall Watts`)
)

// slurmDefaults are Slurm's defaults for what is not modelled, where they are not 0 or nothing.
var slurmDefaults = map[string]string{
	"killwait": "30", "maxarraysize": "1001", "maxbatchrequeue": "5", "maxjobcount": "10000", "maxtaskspernode": "512", "state": "up",
	"limitfactor": "1.000000",
}

// hasEffect reports whether a setting differs from Slurm's default.
func hasEffect(s setting) bool {
	value := strings.ToLower(strings.TrimSpace(s.value))
	value = strings.TrimSuffix(strings.TrimSuffix(value, " sec"), " min")
	idle := slices.Contains([]string{"0", "no", "all", "00:00:00", slurmDefaults[strings.ToLower(s.key)]}, value) || strings.HasSuffix(value, "/none")
	return !idle && !isUnset(value)
}

// skipRest notes each setting of a record that is neither modelled nor harmless.
func (c *converter) skipRest(r record, known section) {
	for _, key := range sortedKeys(r) {
		if !slices.Contains(known.modelled, key) && !known.harmless().MatchString(key) && hasEffect(r[key]) {
			c.skip(r[key])
		}
	}
}

// skipWords notes each word of a list, such as of flags, that is not in except.
func (c *converter) skipWords(list setting, except string) {
	words, known := pairs(list), strings.Fields(strings.ToLower(except))
	for _, key := range sortedKeys(words) {
		if !slices.Contains(known, key) && key != "none" {
			c.skip(list.as(list.key+"="+words[key].key, ""))
		}
	}
}
