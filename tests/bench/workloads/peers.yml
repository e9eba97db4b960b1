# Hosts read other hosts' facts, of which each has 30 KB. Only the readers are contacted.
- hosts: all
  gather_facts: false
  vars:
    addresses: >-
      {% for host in groups.all[-(peers | int):] %}
      {{ hostvars[host].ansible_facts.default_ipv4.address }} {{ host }}
      {% endfor %}
  tasks:
    - name: Gather
      many_facts:
    - name: Render
      ansible.builtin.copy: {content: "{{ addresses }}", dest: "/var/tmp/{{ inventory_hostname }}"}
      check_mode: true
      when: inventory_hostname in groups.all[:readers | int]
