#!/usr/bin/env bash
# Usage: slurm-rig.sh FOLDER
# For tests, in a private network: becomes a Slurm cluster of one node, with its own processes. Its
# settings are FOLDER/slurm.conf. It has 16 CPUs, two H100s and an A100 that are not real, and the
# partitions "gpu" (the default), "short" (30 minutes) and "urgent", which preempts the others. The
# hidden partition "mixed" also has two nodes that never come up: one with MIG devices, and a drained
# one. The folders named in $RIG_HIDES, a line each, are empty on the node.
# With $RIG_ACCOUNTING the cluster enforces the limits that sacctmgr sets, which takes a few seconds
# more to start. Its user root has the account "root".
set -euo pipefail
folder=$1
((BASHPID == 1)) || exec unshare --pid --fork --kill-child --mount-proc "$0" "$@"

# Slurm looks up addresses with AI_ADDRCONFIG, which finds none while 127.0.0.1 is the only one.
ip address add 127.0.0.2/8 dev lo
mkdir -p "$folder"/{state,spool}
cd "$folder"
export SLURM_CONF=$folder/slurm.conf
for number in 0 1 2; do mknod "gpu$number" c 1 3; done
# Nothing is confined, and the plugin for version 2 would not start without systemd.
echo CgroupPlugin=cgroup/v1 >cgroup.conf
cat >gres.conf <<END
Name=gpu Type=h100 File=$folder/gpu[0-1]
Name=gpu Type=a100 File=$folder/gpu2
END
cat >"$SLURM_CONF" <<END
ClusterName=rig
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/controller.pid
SlurmdPidFile=$folder/node.pid
SlurmctldLogFile=$folder/controller.log
SlurmdLogFile=$folder/node.log
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=sched_min_interval=1000
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
MpiDefault=none
MailProg=/bin/true
KillWait=3
GresTypes=gpu
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=16 Gres=gpu:h100:2,gpu:a100:1
NodeName=drained NodeAddr=127.0.0.3 CPUs=16 Gres=gpu:a100_80gb:4 State=DRAIN Reason=repair
NodeName=sliced NodeAddr=127.0.0.4 CPUs=16 Gres=gpu:a100_3g.20gb:2
PartitionName=mixed Nodes=drained,sliced,node Hidden=YES MaxTime=45 PriorityTier=1
PartitionName=gpu Nodes=node Default=YES PriorityTier=1
PartitionName=short Nodes=node MaxTime=30 PriorityTier=1
PartitionName=urgent Nodes=node PriorityTier=2
END

start_accounting() {
  local database=(--no-defaults --user=root --datadir="$folder/database" --innodb-log-file-size=8M
    --innodb-buffer-pool-size=32M --innodb-flush-log-at-trx-commit=0 --debug-no-sync)
  mariadb-install-db "${database[@]}" --skip-test-db --skip-name-resolve >database.log 2>&1
  mariadbd "${database[@]}" --socket="$folder/database.socket" --bind-address=127.0.0.1 \
    --skip-grant-tables >>database.log 2>&1 &
  install -m 600 /dev/stdin slurmdbd.conf <<END
AuthInfo=socket=$folder/munge.socket
DbdHost=$(hostname -s)
DbdAddr=127.0.0.1
LogFile=$folder/accounting.log
PidFile=$folder/accounting.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
END
  cat >>"$SLURM_CONF" <<END
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePass=$folder/munge.socket
AccountingStorageEnforce=associations,limits,qos
AccountingStorageTRES=gres/gpu
END
  until [[ -S database.socket ]]; do sleep 0.05; done
  slurmdbd
  until sacctmgr --immediate add cluster rig >/dev/null 2>&1; do sleep 0.1; done
}

mungekey --create --keyfile=munge.key
munged --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" \
  --pid-file="$folder/munge.pid" --log-file="$folder/munge.log" --seed-file="$folder/munge.seed"
[[ -z ${RIG_ACCOUNTING-} ]] || start_accounting
while IFS= read -r hidden; do
  [[ ! -d $hidden ]] || mount -t tmpfs none "$hidden"
done <<<"${RIG_HIDES-}"
slurmctld -c -i
slurmd -N node
until [[ $(sinfo --noheader --partition=gpu --format=%t) == idle ]]; do sleep 0.1; done
echo "The cluster is up."
# The shell stays as process 1, to reap orphans.
sleep infinity || exit
