- name: Gather minimal facts
  ansible.builtin.setup:
    gather_subset: ['!all', '!min', distribution]
- name: Create the folder
  ansible.builtin.file: {path: "{{ base }}", state: directory, mode: "0755"}
