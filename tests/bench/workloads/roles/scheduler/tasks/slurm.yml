- name: Check the memory
  assert: {that: "job_memory_mb | int > 1024", quiet: true}
- name: Renew the MUNGE key
  command: "echo munge"
  when: renew_keys
- name: Drain the node
  command: "echo drain"
  when: inventory_hostname in to_drain
- name: Describe the node
  template: {src: slurm.conf.j2, dest: "{{ base }}/slurm.conf", mode: "0644"}
  notify: Restart the scheduler
