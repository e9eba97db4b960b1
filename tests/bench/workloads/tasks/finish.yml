- name: Read the kernel release
  ansible.builtin.command: uname -r
  changed_when: false
