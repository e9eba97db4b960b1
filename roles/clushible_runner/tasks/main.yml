---
- name: Install Ansible
  ansible.builtin.package:
    name: "{{ clushible_runner_packages }}"
    state: present
  when: clushible_runner_packages | length > 0

# An existing directory can be shared by all accounts, so it keeps its owner and mode.
- name: Look for the directory of the authorized keys
  ansible.builtin.stat:
    path: "{{ clushible_runner_authorized_keys_file | dirname }}"
  register: clushible_runner_key_dir

- name: Make the directory of the authorized keys
  ansible.builtin.file:
    path: "{{ clushible_runner_authorized_keys_file | dirname }}"
    state: directory
    owner: "{{ clushible_runner_user }}"
    mode: "0700"
  when: clushible_runner_keys | length > 0 and not clushible_runner_key_dir.stat.exists

- name: Let the controller log in
  ansible.builtin.blockinfile:
    path: "{{ clushible_runner_authorized_keys_file }}"
    marker: "# {mark} clushible controller"
    block: "{{ clushible_runner_keys | join('\n') }}"
    create: true
    owner: "{{ clushible_runner_user }}"
    mode: "0600"
  when: clushible_runner_keys | length > 0

- name: Make the directory of limits
  ansible.builtin.file:
    path: "{{ clushible_runner_limits_dir }}"
    state: directory
    mode: "0755"

- name: Allow enough open files
  ansible.builtin.copy:
    dest: "{{ clushible_runner_limits_dir }}/clushible.conf"
    content: |
      {{ clushible_runner_user }} - nofile {{ clushible_runner_open_files }}
    mode: "0644"

- name: Check that Ansible starts, in the project if there is one
  ansible.builtin.command:
    argv: ["{{ clushible_runner_playbook_cmd }}", --version]
    chdir: "{{ clushible_runner_project_dir or '/' }}"
  changed_when: false
