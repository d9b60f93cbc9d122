#!/bin/bash
sort -t, -k2,2nr scores.csv >sorted.csv
