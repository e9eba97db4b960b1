- name: Look for a maintenance flag
  stat: {path: "{{ base }}/maintenance"}
  register: maintenance
- name: Refuse a node in maintenance
  fail: {msg: "in maintenance"}
  when: maintenance.stat.exists
- name: Read the kernel release
  command: uname -r
  register: kernel
  changed_when: false
- name: Check the kernel
  assert: {that: "kernel.stdout | length > 0", quiet: true}
- name: Label the metrics
  set_fact:
    labels: "{{ {'rack': rack, 'partition': partition} }}"
- name: Start further exporters
  command: "echo {{ item }}"
  when: item != 'node'
  loop: "{{ health_exporters }}"
- name: Forward the log
  command: "echo syslog {{ health_syslog }}"
  when: health_syslog | length > 0
- name: Compare the firmware
  command: "echo firmware"
  when: health_firmware
- name: Burn the node in
  command: "echo stress"
  when: health_burn_in
- name: Say that the node is well
  debug: {msg: "{{ labels | to_json }}"}
