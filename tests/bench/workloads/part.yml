# modules.yml, and a file from the facts of all hosts.
- import_playbook: modules.yml
- name: Name all hosts
  hosts: all
  gather_facts: false
  tasks:
    - name: Write the hosts file
      ansible.builtin.copy:
        dest: /var/tmp/fleet/{{ inventory_hostname }}/etc/hosts
        mode: "0644"
        content: |
          {% for host in groups.all %}
          {{ hostvars[host].ansible_facts.hostname }} {{ hostvars[host].ansible_facts.kernel }} {{ host }}
          {% endfor %}
