# shared.yml without what makes its hosts depend on each other.
- name: Write what each node knows of itself
  hosts: all
  gather_facts: false
  vars:
    base: "/var/tmp/sharing/{{ inventory_hostname }}"
  tasks:
    - ansible.builtin.import_tasks: tasks/prepare.yml
    - name: Describe this node
      ansible.builtin.template: {src: self.j2, dest: "{{ base }}/self", mode: "0644"}
    - ansible.builtin.import_tasks: tasks/finish.yml
