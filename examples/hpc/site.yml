---
- name: Configure the nodes
  hosts: compute:login
  gather_facts: false
  tasks:
    - name: Make the configuration directories
      ansible.builtin.file:
        path: "{{ site_root }}/etc/{{ item }}"
        state: directory
        mode: "0755"
      loop: [chrony, security/limits.d]

    - name: Write the message of the day
      ansible.builtin.copy:
        dest: "{{ site_root }}/etc/motd"
        content: |
          {{ inventory_hostname }} ({{ cluster_name }}, {{ groups['compute'] | length }} compute nodes)
        mode: "0644"
      tags: motd

    - name: Follow the site's clock
      ansible.builtin.template:
        src: chrony.conf.j2
        dest: "{{ site_root }}/etc/chrony/chrony.conf"
        mode: "0644"
      notify: Restart chrony

    - name: Let MPI jobs lock memory
      ansible.builtin.copy:
        dest: "{{ site_root }}/etc/security/limits.d/memlock.conf"
        content: "* - memlock unlimited\n"
        mode: "0644"
      when: "'compute' in group_names"

  handlers:
    - name: Restart chrony
      ansible.builtin.service:
        name: chronyd
        state: restarted
      when: not site_root
