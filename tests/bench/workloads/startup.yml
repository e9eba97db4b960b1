# Next to no work, so that what is left is the time to start.
- name: Start
  hosts: all
  gather_facts: false
  tasks:
    - name: Leave a time stamp
      ansible.builtin.set_fact:
        stamp: "{{ lookup('pipe', 'mkdir -p started') }}"
