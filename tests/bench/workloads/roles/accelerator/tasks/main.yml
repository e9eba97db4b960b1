- name: Check the number of devices
  assert: {that: "accelerator_count in [1, 2, 4, 8]", quiet: true}
- name: Add the devices to the features
  set_fact:
    features: "{{ features + ['gpus' ~ accelerator_count] }}"
- name: Partition the devices
  command: "echo mig"
  when: accelerator_mig
- name: Cap the power
  command: "echo cap {{ accelerator_power_cap }}"
  when: accelerator_power_cap > 0
- name: Declare the devices
  lineinfile: {path: "{{ base }}/gres.conf", line: "Name=gpu Count={{ accelerator_count }}", create: true, mode: "0644"}
