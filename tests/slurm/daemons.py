"""A slurmctld and three slurmd, alone on the loopback of a network namespace of their own."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import wait_until

NODES = ("s1", "s2", "s3")
CLIENTS = ("salloc", "sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun")
# Slurm's address look-ups fail on a machine whose only address is 127.0.0.1.
NAMESPACE = "ip link set lo up; ip addr add 127.0.0.2/8 dev lo; hostname localhost; echo; exec cat"
CONFIG = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
MailProg=/bin/true
StateSaveLocation={directory}/state
SlurmctldPidFile={directory}/slurmctld.pid
SlurmctldLogFile={directory}/slurmctld.log
SlurmdSpoolDir={directory}/spool-%n
SlurmdPidFile={directory}/%n.pid
SlurmdLogFile={directory}/%n.log
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=sched_interval=1
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
KillWait=2
MessageTimeout=3
NodeName=s[1-3] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[17001-17003] CPUs={cores}
PartitionName=service Nodes=s[1-3] Default=YES PriorityTier=1
PartitionName=urgent Nodes=s[1-3] PriorityTier=2
"""


class Slurm:
    """`programs` is a directory for PATH whose Slurm clients talk to these daemons."""

    def __init__(self):
        self.directory = Path(tempfile.mkdtemp(prefix="slurm", dir="/tmp"))
        self.programs = self.directory / "bin"
        self._processes = {}

    def start(self):
        config = self.directory / "slurm.conf"
        config.write_text(CONFIG.format(directory=self.directory, cores=os.cpu_count()))
        holder = subprocess.Popen(
            ["unshare", "--net", "--uts", "sh", "-ec", NAMESPACE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._processes["namespace"] = holder
        assert holder.stdout.readline(), "cannot make a network namespace; run this as root"

        self.programs.mkdir()
        for name in (*CLIENTS, "slurmctld", "slurmd"):
            real = shutil.which(name, path="/usr/bin:/usr/sbin")
            assert real, f"{name} is not installed"
            enter = f"nsenter --target {holder.pid} --net --uts"
            script = f'#!/bin/sh\nexport SLURM_CONF={config}\nexec {enter} {real} "$@"\n'
            (self.programs / name).write_text(script)
            (self.programs / name).chmod(0o755)
        self.start_controller()
        for node in NODES:
            self._start_node(node)
        self._wait_until_idle()

    def start_controller(self):
        self._processes["slurmctld"] = subprocess.Popen([self.programs / "slurmctld", "-D"])

    def stop_controller(self):
        self._processes["slurmctld"].terminate()
        self._processes["slurmctld"].wait()

    def nodes(self):
        """Each node's state and reason."""
        lines = self.call("sinfo", "-hN", "-p", "service", "-o", "%N %T %E").splitlines()
        return dict(line.replace("*", "").split(" ", 1) for line in lines)

    def _start_node(self, node, *flags):
        argv = [self.programs / "slurmd", "-D", "-N", node, *flags]
        self._processes[node] = subprocess.Popen(argv)

    def reboot(self, node):
        """Its slurmd starts again, and reports that the node has just booted."""

        def boot():
            return re.search(r"BootTime=\S+", self.call("scontrol", "show", "node", node))[0]

        before = boot()
        self._processes[node].terminate()
        self._processes[node].wait()
        self._start_node(node, "-b")
        wait_until(lambda: boot() != before, "the node's registration")

    def call(self, name, *args):
        argv = [self.programs / name, *args]
        return subprocess.run(argv, capture_output=True, text=True, timeout=120).stdout

    def jobs(self):
        """The state of each job that waits or holds nodes."""
        return self.call("squeue", "--noheader", "--format=%T").split()

    def submit(self, *args):
        """Submits a job that only occupies its nodes."""
        self.call("sbatch", "--exclusive", "--output=/dev/null", "--wrap=sleep 300", *args)

    def reset(self):
        self.call("scancel", "--me")
        for node in NODES:
            self.call("scontrol", "update", f"nodename={node}", "state=resume")
        self._wait_until_idle()

    def _wait_until_idle(self):
        def idle():
            return self.call("sinfo", "-hN", "-p", "service", "-o", "%T").split() == ["idle"] * 3

        wait_until(idle, "idle Slurm nodes")

    def close(self):
        for process in reversed(self._processes.values()):
            process.terminate()
            process.wait()
        shutil.rmtree(self.directory, ignore_errors=True)
