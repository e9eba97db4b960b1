- name: Pick the file server
  set_fact:
    file_server: "{{ groups.storage[node_number | int % groups.storage | length] }}"
- name: Check the file server
  assert: {that: "file_server in groups.all", quiet: true}
- name: Choose the mount options
  set_fact:
    mount_options: "{{ ['hard', 'vers=4.2'] + (['fsc'] if mounts_cache else []) }}"
- name: Load Lustre
  command: "echo lustre"
  when: mounts_lustre
- name: Tune LNet
  command: "echo lnetctl"
  when: mounts_lustre
- name: Start GPFS
  command: "echo mmstartup"
  when: mounts_gpfs
- name: Start the cache
  command: "echo cachefilesd"
  when: mounts_cache
- name: Prepare the local disk
  command: "echo local disk"
  when: mounts_local_disk
- name: Mount the home folders
  lineinfile: {path: "{{ base }}/fstab", line: "{{ file_server }}:/home /home nfs {{ mount_options | join(',') }}", create: true, mode: "0644"}
- name: Say what is mounted
  debug: {msg: "{{ item }} from {{ file_server }}"}
  loop: "{{ mounts_paths }}"
