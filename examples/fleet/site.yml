# One machine stands in for all nodes, so each keeps its files in a directory of its own.
- name: Converge the fleet
  hosts: all
  gather_facts: false
  vars:
    etc: "~/{{ inventory_hostname }}/etc"
  tasks:
    - name: Check the scratch disk
      ansible.builtin.assert:
        that: scratch_gb | int >= 100
        fail_msg: "/scratch has {{ scratch_gb }} GB, and jobs need 100"
        quiet: true

    - name: Make the configuration directory
      ansible.builtin.file:
        path: "{{ etc }}"
        state: directory
        mode: "0755"

    - name: Describe the GPUs
      ansible.builtin.template:
        src: gres.conf.j2
        dest: "{{ etc }}/gres.conf"
        mode: "0644"
      when: "'gpu' in group_names"
      notify: Restart slurmd

  handlers:
    - name: Restart slurmd
      ansible.builtin.command: echo restarted
      changed_when: true
