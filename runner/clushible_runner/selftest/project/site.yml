# Each mechanism that clushible patches, once. One batch has a and c, and the other b and d.
- hosts: all
  gather_facts: false
  vars_files: [vault.yml]
  max_fail_percentage: 60
  module_defaults:
    stat: {get_checksum: false}
  tasks:
    - name: an unreachable host
      raw: echo {{ number }}
    - name: set_fact
      set_fact: {doubled: "{{ number * 2 }}", given: by a task}
    - name: a tag
      fail: {}
      tags: left-out
    - name: facts
      gather_facts: {gather_subset: "!all,!min,python"}
      when: number == 3
    - name: run_once
      shell: printf '\173\173 1 }}\n'; echo $GIVEN $BECAME $TZ; umask; ulimit -n; env | grep -Ev '^(_|SHLVL|TERM)=' | sort
      become: true
      environment: {GIVEN: "{{ layer }} {{ inventory_hostname }}", TZ: UTC}
      run_once: true
      register: once
      notify: a handler
    - name: other hosts' variables
      debug:
        msg: >-
          {{ once.stdout_lines[:2] }} {{ hostvars.a.once.stdout_lines[0] }} {{ hostvars.b.doubled }}
          {{ hostvars.c.layer }} {{ hostvars.c.ansible_facts.python.version.major }} {{ given }}
    - name: a template that changes a value
      debug: {msg: "{% set _ = hostvars.a.addresses.append(1) %}{{ hostvars.a.addresses }}"}
      when: number == 2
    - name: a template
      template: {src: peers.j2, dest: "{{ playbook_dir }}/peers", mode: "0600"}
      when: number == 2
      notify: a handler
    - name: check mode
      copy: {content: new, dest: "{{ playbook_dir }}/peers"}
      check_mode: true
      when: number == 2
    - name: fetch
      fetch: {src: "{{ playbook_dir }}/password", dest: "{{ playbook_dir }}/fetched", flat: true}
      when: number == 1
    - name: a failure that is ignored
      stat: {path: /no/file}
      register: found
      failed_when: not found.stat.exists
      ignore_errors: true
      when: number == 3
    - name: an argument that a module declares secret
      subversion:
        {repo: none, dest: none, password: "{{ 'hush' }}-own", executable: "/no/{{ 'hush' }}-own"}
      ignore_errors: true
      when: number == 3
    - name: a group
      group_by: {key: "odd_{{ number % 2 }}"}
    - name: add_host
      add_host: {name: e, groups: added, layer: "{{ layer }}"}
    - name: a block
      vars: {layer: block}
      block:
        - name: a secret in a failing command
          command: ls {{ item }} {{ layer }}
          loop: ["{{ secret }}"]
          when: number == 1
          vars: {ansible_pipelining: true}
        - name: the rest of a block
          debug: {msg: "{{ groups.added }} {{ hostvars.e.layer }} {{ lookup('vars', 'layer') }}"}
          changed_when: number == 2
      rescue:
        - name: no_log
          fail: {msg: "{{ 'hush' }}-{{ item }}"}
          loop: ["{{ 'hush' }}-{{ ansible_failed_task.name }}"]
          no_log: true
          ignore_errors: true
      always:
        - name: a failure
          assert: {that: number != 3}
    - name: an include in a loop
      include_tasks: included.yml
      loop: "{{ range(number) | list }}"
    - meta: flush_handlers
    - name: a role in a loop
      include_role: {name: part}
      loop: [1, 2]
      loop_control: {loop_var: turn}
      when: number == 2
    - meta: end_host
      when: number == 2
    - name: what follows end_host
      debug: {msg: "{{ ansible_play_hosts }}"}
      changed_when: true
      notify: a topic
  handlers:
    - name: a handler
      debug: {msg: "{{ ansible_play_hosts }} of {{ ansible_play_hosts_all }}"}
    - name: a handler that listens
      debug: {var: included}
      listen: a topic

- hosts: odd_0:odd_1
  gather_facts: false
  serial: 1
  tasks:
    - name: serial
      set_fact: {after: "{{ hostvars.a.after | default('') }}{{ ansible_play_batch | join }}"}
      delegate_to: a
      delegate_facts: true

- hosts: pair
  gather_facts: false
  strategy: free
  roles: [needed]

- hosts: pair
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: until
      debug: {var: after}
      register: said
      until: said is success
    - name: any_errors_fatal
      fail: {msg: "{{ lookup('file', 'peers') }}"}
      when: number == 2
    - name: what follows a fatal error
      debug: {}

- hosts: pair
  gather_facts: false
  tasks:
    - name: the play after a fatal error
      debug: {}
