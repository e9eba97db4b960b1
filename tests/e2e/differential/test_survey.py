"""What two runners on one machine cannot show: the survey's reading of files on a runner."""

import re

PLAYBOOK = """
- hosts: all
  gather_facts: false
  vars:
    key: "{{ lookup('file', '/srv/munge.key') }}"
    secrets: "{{ playbook_dir }}/secrets"
  tasks:
    - fetch: {src: /etc/munge/munge.key, dest: /srv/munge.key, flat: true}
    - copy: {src: /srv/munge.key, dest: /etc/key}  # hazard
      when: inventory_hostname != 'node1'
    - copy: {content: "{{ key }}", dest: /etc/key}  # hazard
    - file: {path: /etc/munge/munge.key, mode: "0400"}

    - get_url: {url: "{{ url }}", dest: /srv/slurm.tgz}
      connection: local
      run_once: true
      register: download
    - unarchive: {src: "{{ download.dest }}", dest: /opt}  # hazard

    - fetch: {src: /etc/id, dest: /srv/ids/}
    - copy: {src: "/srv/ids/{{ inventory_hostname }}/etc/id", dest: /etc/copy}

    - debug: {msg: "{{ lookup('password', '/srv/db length=9') }}"}  # hazard
    - debug: {msg: "{{ lookup('password', '/dev/null') }}"}
    - debug: {msg: "{{ lookup('password', secrets ~ '/db') }}"}
    - debug: {msg: "{{ lookup('password', 'secrets/db') }}"}
"""


def test_lint_finds_the_readers_of_files_on_a_runner(project):
    project.inventory(2)
    lines = project.playbook(PLAYBOOK).read_text().splitlines()
    listing = project.command("lint", "--playbook", "site.yml").stdout
    found = re.findall(r"^site.yml:(\d+): (?:a|the) file", listing, re.MULTILINE)
    assert set(map(int, found)) == {n for n, line in enumerate(lines, 1) if "# hazard" in line}
