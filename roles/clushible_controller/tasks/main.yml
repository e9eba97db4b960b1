---
- name: Install the packages
  ansible.builtin.package:
    name: "{{ clushible_controller_packages }}"
    state: present
  when: clushible_controller_binary | length == 0

- name: Install the binary
  ansible.builtin.copy:
    src: "{{ clushible_controller_binary }}"
    dest: "{{ clushible_controller_program }}"
    mode: "0755"
  when: clushible_controller_binary | length > 0

- name: Make the state directory, whose locks the group shares
  ansible.builtin.file:
    path: "{{ clushible_controller_state_dir }}"
    state: directory
    group: "{{ clushible_controller_group }}"
    mode: "03770"

- name: Write the config
  ansible.builtin.template:
    src: clushible.toml.j2
    dest: "{{ clushible_controller_config_file }}"
    group: "{{ clushible_controller_group }}"
    mode: "0640"
    validate: "{{ clushible_controller_program | quote }} config --config %s"

- name: Write the service and its timer
  ansible.builtin.template:
    src: "{{ item }}.j2"
    dest: "{{ clushible_controller_unit_dir }}/{{ item }}"
    mode: "0644"
  loop: [clushible.service, clushible.timer]
  register: clushible_controller_units

- name: Start or stop the timer
  ansible.builtin.systemd:
    name: clushible.timer
    daemon_reload: "{{ clushible_controller_units.changed }}"
    enabled: "{{ clushible_controller_timer }}"
    state: "{{ 'started' if clushible_controller_timer | bool else 'stopped' }}"
  when: clushible_controller_systemd | bool
