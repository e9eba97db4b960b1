# The other half of a site's roles: packages, accounts and services. It needs nodes that boot systemd.
# The inventory says whether `manager` is apt or dnf.
- name: Configure compute nodes
  hosts: all
  become: true
  vars:
    packages:
      apt: [[bash, coreutils], [sudo], [openssh-server, openssh-client], [cron], [rsync], [git], [acl], [procps]]
      dnf: [[rpm-p1, rpm-p2], [rpm-p3], [rpm-p4, rpm-p5], [rpm-p6], [rpm-p7], [rpm-p8], [rpm-p9], [rpm-p10]]
    backend: "{{ 'dnf4' if ansible_version.minor > 14 else omit }}"
    accounts: {slurm: 4001, munge: 4002, prometheus: 4003}
  tasks:
    - name: Install the packages with apt
      ansible.builtin.package: {name: "{{ item }}", state: present}
      loop: "{{ packages.apt }}"
      when: manager == 'apt'
    - name: Remove what is banned with apt
      ansible.builtin.apt: {name: [telnet, rsh-server], state: absent}
      when: manager == 'apt'
    - name: Install the packages with dnf
      ansible.builtin.dnf: {name: "{{ item }}", state: present, releasever: "1", use_backend: "{{ backend }}"}
      loop: "{{ packages.dnf }}"
      when: manager == 'dnf'
    - name: Remove what is banned with dnf
      ansible.builtin.dnf: {name: [rpm-p19, rpm-p20], state: absent, releasever: "1", use_backend: "{{ backend }}"}
      when: manager == 'dnf'
    - name: Make the groups
      ansible.builtin.group: {name: "{{ item.key }}", gid: "{{ item.value }}", system: true}
      loop: "{{ accounts | dict2items }}"
    - name: Make the accounts
      ansible.builtin.user: {name: "{{ item.key }}", uid: "{{ item.value }}", group: "{{ item.key }}", shell: /usr/sbin/nologin, create_home: false}
      loop: "{{ accounts | dict2items }}"
    - name: Make their folders
      ansible.builtin.file: {path: "/var/lib/{{ item }}", state: directory, owner: "{{ item }}", group: "{{ item }}", mode: "0700"}
      loop: "{{ accounts | list }}"
    - name: Describe the services
      ansible.builtin.copy:
        dest: "/etc/systemd/system/{{ item }}.service"
        content: "[Service]\nUser={{ item }}\nEnvironment=CORES={{ ansible_facts.processor_vcpus }}\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
        mode: "0644"
      loop: "{{ accounts | list }}"
      notify: Reload systemd
    - name: Run the handlers now
      ansible.builtin.meta: flush_handlers
    - name: Start the services
      ansible.builtin.service: {name: "{{ item }}", state: started, enabled: true}
      loop: "{{ accounts | list }}"
    - name: Keep these stopped
      ansible.builtin.systemd: {name: "{{ item }}", state: stopped, enabled: false}
      loop: [cron]
  handlers:
    - name: Reload systemd
      ansible.builtin.systemd: {daemon_reload: true}
