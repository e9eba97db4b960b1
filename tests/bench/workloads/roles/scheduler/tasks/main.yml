- name: Check the scheduler
  assert: {that: "scheduler_kind in ['slurm', 'pbs']", quiet: true}
- name: Choose the partition
  set_fact:
    partition: "{{ 'gpu' if 'accelerated' in group_names else 'cpu' }}"
- name: Keep memory for the system
  set_fact:
    job_memory_mb: "{{ (scheduler_memory_mb * 0.95) | int }}"
- name: List the features
  set_fact:
    features: "{{ [partition, 'rack' ~ rack] }}"
- name: Set up the accelerators
  include_role: {name: accelerator}
  when: "'accelerated' in group_names"
- name: Set up the scheduler
  include_tasks: "{{ scheduler_kind }}.yml"
- name: Allow containers
  command: "echo apptainer"
  when: scheduler_containers
- name: Save power when idle
  command: "echo suspend"
  when: scheduler_power_saving
- name: Say what the node offers
  debug: {msg: "{{ features | join(',') }}"}
