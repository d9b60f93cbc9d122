#!/bin/bash
sed -i "s/tr -c 'a-z0-9'/tr -cs 'a-z0-9'/" /repo/text.sh
