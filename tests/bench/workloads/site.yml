# A site's role tree in five plays. As in real ones, most tasks are guards, derived facts and
# features that are turned off; about one in ten reaches the node, and writes only under `base`.
- name: Set up every node
  hosts: all
  gather_facts: false
  vars_files: [vars/site.yml]
  roles: [base, network, clock, accounts]

- name: Serve files
  hosts: storage
  gather_facts: false
  vars_files: [vars/site.yml]
  roles: [exports]

- name: Make the nodes ready for jobs
  hosts: compute
  gather_facts: false
  vars_files: [vars/site.yml]
  roles: [mounts, scheduler]

- name: Open the login nodes
  hosts: frontend
  gather_facts: false
  vars_files: [vars/site.yml]
  roles: [login]

- name: Check every node
  hosts: all
  gather_facts: false
  vars_files: [vars/site.yml]
  roles: [health]
