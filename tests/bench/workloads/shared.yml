# apart.yml with a run_once, and with its template over the facts of all hosts.
- name: Write what each node knows of all
  hosts: all
  gather_facts: false
  vars:
    base: "/var/tmp/sharing/{{ inventory_hostname }}"
  tasks:
    - ansible.builtin.import_tasks: tasks/prepare.yml
    - name: Ask for the release
      ansible.builtin.command: echo 12
      run_once: true
      changed_when: false
      register: release
    - name: Describe all nodes
      ansible.builtin.template: {src: peers.j2, dest: "{{ base }}/peers", mode: "0644"}
    - ansible.builtin.import_tasks: tasks/finish.yml
